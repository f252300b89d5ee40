//! This binary as `kind`, whose clusters are files in the home folder, and as the autoscaler.

use std::{env, fs, path::PathBuf, process::ExitCode};

/// Holds the kubeconfig of the cluster `plumbline` while that exists.
pub const CLUSTER: &str = "kind-cluster";
/// Holds the kubeconfig that a created cluster gets. Without it a creation never ends.
pub const NEXT_CLUSTER: &str = "kind-next-cluster";
pub const NO_ENGINE: &str = "kind-no-engine";
pub const AS_REFERENCE: &str = "--as-reference";

pub fn run_if_asked() -> Option<ExitCode> {
    let words: Vec<_> = env::args().collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    match words[..] {
        ["kind", ref words @ ..] => Some(kind(words).map_or_else(complain, |()| ExitCode::SUCCESS)),
        [_, AS_REFERENCE] => Some(plumbline_reference::main()),
        _ => None,
    }
}

fn kind(words: &[&str]) -> anyhow::Result<()> {
    let (home, kubeconfig) = (PathBuf::from(env::var("HOME")?), env::var("KUBECONFIG")?);
    let cluster = home.join(CLUSTER);
    match words {
        ["version"] => println!("kind v0.30.0"),
        _ if home.join(NO_ENGINE).exists() => anyhow::bail!("Cannot connect to the Docker daemon"),
        ["get", "clusters"] if cluster.exists() => println!("other\nplumbline"),
        ["get", "clusters"] => println!("other"),
        ["get", "kubeconfig", "--name", "plumbline"] => print!("{}", fs::read_to_string(cluster)?),
        // Like kind, these two edit whatever kubeconfig they are given.
        ["create", "cluster", "--name", "plumbline", ..] => {
            fs::File::create_new(&cluster)?;
            eprintln!(" • Starting control-plane");
            let Ok(access) = fs::read(home.join(NEXT_CLUSTER)) else { wait_for_the_parent() };
            fs::write(cluster, &access)?;
            fs::write(kubeconfig, access)?;
        }
        ["delete", "cluster", "--name", "plumbline"] => {
            fs::remove_file(cluster)?;
            fs::write(kubeconfig, "")?;
        }
        _ => anyhow::bail!("unknown command {words:?}"),
    }
    Ok(())
}

fn wait_for_the_parent() -> ! {
    let parent = std::os::unix::process::parent_id();
    while std::os::unix::process::parent_id() == parent {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    std::process::exit(1)
}

fn complain(error: anyhow::Error) -> ExitCode {
    eprintln!("ERROR: {error}");
    ExitCode::FAILURE
}
