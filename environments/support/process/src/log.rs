use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

const LINES: usize = 15;
const BYTES: u64 = 8 * 1024;

/// The last lines of a log, indented and safe for a terminal, to end an error message with.
pub fn end_of_log(path: &Path) -> String {
    let text = match last_bytes(path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error) => format!("(cannot read {}: {error})", path.display()),
    };
    let lines: Vec<_> = text.lines().collect();
    if lines.is_empty() {
        return "    (the log is empty)".to_owned();
    }
    let shown = lines[lines.len().saturating_sub(LINES)..].iter();
    let shown = shown.map(|line| format!("    {}", line.replace(char::is_control, " ")));
    shown.collect::<Vec<_>>().join("\n")
}

fn last_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(BYTES)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
