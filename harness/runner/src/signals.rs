use std::process::Command;

use futures::future::OptionFuture;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

const INTERRUPTED: i32 = 130;

/// A token that Ctrl-C, SIGTERM or a hang-up cancels. A second Ctrl-C ends the process at once.
/// Under `nohup`, a hang-up stays ignored.
pub fn interrupt_on_signal() -> std::io::Result<CancellationToken> {
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = (!ignores_hang_ups()).then(|| signal(SignalKind::hangup())).transpose()?;
    let token = CancellationToken::new();
    let interrupt = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = ctrl_c.recv() => {}
            _ = terminate.recv() => {}
            Some(_) = OptionFuture::from(hang_up.as_mut().map(|it| it.recv())) => {}
        }
        interrupt.cancel();
        ctrl_c.recv().await;
        std::process::exit(INTERRUPTED);
    });
    Ok(token)
}

/// Safe Rust cannot read how a signal is handled, but a child inherits that it is ignored.
fn ignores_hang_ups() -> bool {
    Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|it| it.success())
}
