//! What the command line tells of itself, and that it writes plain text unless colour is wanted.

use std::process::Command;

const ESCAPE: char = '\u{1b}';

fn output(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
    let output =
        command.args(arguments).env_clear().envs(variables.iter().copied()).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn subcommands() -> Vec<String> {
    let help = output(&["--help"], &[]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = names.filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn every_command_shows_examples_whose_flags_it_has() {
    let commands = subcommands();
    assert!(commands.len() > 10, "{commands:?}");
    for command in commands {
        let help = output(&[&command, "--help"], &[]);
        let (options, examples) = help.split_once("Examples:").expect(&command);
        let ours =
            examples.lines().filter_map(|line| line.split_once(&format!("plumbline {command}")));
        let words: Vec<_> = ours.map(|(_, rest)| rest.split_whitespace()).collect();
        assert!(!words.is_empty(), "{help}");
        for flag in words.into_iter().flatten().filter(|word| word.starts_with("--")) {
            assert!(options.contains(flag), "`{command}` has no {flag}");
        }
    }
}

#[test]
fn upset_is_another_spelling_of_fault() {
    for flag in ["--fault=x", "--upset=x"] {
        assert!(output(&["explore", flag], &[]).contains("invalid value 'x' for '--fault"));
    }
}

#[test]
fn completions_name_every_command() {
    for shell in ["bash", "zsh", "fish"] {
        let script = output(&["completions", shell], &[]);
        assert!(subcommands().iter().all(|command| script.contains(command)), "{shell}");
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../core/evidence/samples");
    let is_coloured = |variables| output(&["check", samples], variables).contains(ESCAPE);
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}
