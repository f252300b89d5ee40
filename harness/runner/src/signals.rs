use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

const INTERRUPTED: i32 = 130;

/// A token that Ctrl-C, SIGTERM or a hang-up cancels. A second Ctrl-C ends the process at once.
pub fn interrupt_on_signal() -> std::io::Result<CancellationToken> {
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let token = CancellationToken::new();
    let interrupt = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = ctrl_c.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
        interrupt.cancel();
        ctrl_c.recv().await;
        std::process::exit(INTERRUPTED);
    });
    Ok(token)
}
