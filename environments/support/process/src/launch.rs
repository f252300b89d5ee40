use std::{
    ffi::OsString,
    fs::File,
    io::{self, BufRead, BufReader, PipeReader},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{
        OnceLock,
        mpsc::{self, Receiver},
    },
    thread,
};

use anyhow::{Context, Result, bail};

use crate::{Child, helper, relay};

/// Where a child's standard output and standard error both go.
pub enum Output {
    /// Appended to this file.
    File(PathBuf),
    /// Handed over line by line, on a thread of its own.
    Lines(Box<dyn FnMut(&str) + Send>),
}

/// A program to start. It inherits no environment variable and no terminal signal.
pub struct Launch {
    program: PathBuf,
    output: Output,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    reachable_ports: Option<Vec<u16>>,
}

impl Launch {
    pub fn new(program: impl Into<PathBuf>, output: Output) -> Self {
        Self {
            program: program.into(),
            output,
            arguments: Vec::new(),
            variables: Vec::new(),
            folder: None,
            reachable_ports: None,
        }
    }

    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Of two variables with one name, the later counts.
    pub fn variables(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.variables.extend(variables.into_iter().map(|(key, value)| (key.into(), value.into())));
        self
    }

    pub fn in_folder(mut self, folder: &Path) -> Self {
        self.folder = Some(folder.to_owned());
        self
    }

    /// Lets the child reach only these ports of 127.0.0.1, and lets nothing reach the child. It runs
    /// unconfined if there is a [`confinement_error`].
    pub fn confined_to(mut self, ports: impl IntoIterator<Item = u16>) -> Self {
        self.reachable_ports = Some(ports.into_iter().collect());
        self
    }

    pub async fn start(self) -> Result<Child> {
        let program = self.program.clone();
        self.try_start().await.with_context(|| format!("cannot start {}", program.display()))
    }

    async fn try_start(self) -> Result<Child> {
        let ports = self.reachable_ports.filter(|_| confinement_error().is_none());
        let program = std::path::absolute(&self.program)?;
        let mut command = match helper::is_available() {
            true => helper::command(&program, ports.as_deref())?,
            false => Command::new(&program),
        };
        command.args(self.arguments).env_clear().envs(self.variables).process_group(0);
        if let Some(folder) = self.folder {
            command.current_dir(folder);
        }
        let reader = self.output.connect(&mut command)?;
        if ports.is_none() {
            command.stdin(Stdio::null());
            return Child::spawn(command, reader).await;
        }
        let (ours, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs));
        let child = Child::spawn(command, reader).await?;
        Ok(child.with_relays(relay::start(ours).await?))
    }
}

impl Output {
    /// For lines, gives a channel that closes after the last has been handed over.
    fn connect(self, command: &mut Command) -> Result<Option<Receiver<()>>> {
        let (sink, reader) = match self {
            Self::File(path) => {
                let file = File::options().create(true).append(true).open(&path);
                let file = file.with_context(|| format!("cannot write {}", path.display()))?;
                (OwnedFd::from(file), None)
            }
            Self::Lines(on_line) => {
                let (source, sink) = io::pipe()?;
                let (reading, reader) = mpsc::channel();
                thread::Builder::new().spawn(|| {
                    read_lines(source, on_line);
                    drop(reading);
                })?;
                (sink.into(), Some(reader))
            }
        };
        command.stdout(sink.try_clone()?).stderr(sink);
        Ok(reader)
    }
}

fn read_lines(source: PipeReader, mut on_line: impl FnMut(&str)) {
    for line in BufReader::new(source).split(b'\n').map_while(Result::ok) {
        on_line(&String::from_utf8_lossy(&line));
    }
}

/// Why children cannot be confined here, if they cannot.
pub fn confinement_error() -> Option<&'static str> {
    static ERROR: OnceLock<Option<String>> = OnceLock::new();
    ERROR.get_or_init(|| try_confinement().err().map(|error| format!("{error:#}"))).as_deref()
}

fn try_confinement() -> Result<()> {
    if !helper::is_available() {
        bail!("this program's main does not call run_if_helper");
    }
    let outcome = helper::command(Path::new("/bin/sh"), Some(&[]))?.args(["-c", ":"]).output()?;
    match outcome.status.success() {
        true => Ok(()),
        false => bail!("{}", String::from_utf8_lossy(&outcome.stderr).trim()),
    }
}
