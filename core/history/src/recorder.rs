use std::{
    fs::File,
    io::{self, Write},
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use jiff::Timestamp;

use crate::{Event, Header, Record, Script, file};

type Listener = Box<dyn FnMut(&Record) + Send>;

/// Appends to one history. Clones share it, and every record is on disk before anyone hears of it.
#[derive(Clone)]
pub struct Recorder {
    /// Times are counted from here, so that setting the clock cannot reorder a history.
    origin: Arc<Mutex<(Timestamp, Instant)>>,
    shared: Arc<Mutex<Shared>>,
}

struct Shared {
    output: Box<dyn Write + Send>,
    listeners: Vec<Listener>,
    ended: bool,
    failure: Option<io::Error>,
}

impl Recorder {
    pub fn create(path: &Path, header: &Header) -> io::Result<Self> {
        let mut output = File::create(path)?;
        file::write_header(&mut output, header)?;
        Ok(Self::writing_to(Box::new(output)))
    }

    /// A recorder that only tells its listeners.
    pub fn unsaved() -> Self {
        Self::writing_to(Box::new(io::sink()))
    }

    fn writing_to(output: Box<dyn Write + Send>) -> Self {
        let shared = Shared { output, listeners: Vec::new(), ended: false, failure: None };
        let origin = Arc::new(Mutex::new((Timestamp::now(), Instant::now())));
        Self { origin, shared: Arc::new(Mutex::new(shared)) }
    }

    /// The time on the history's clock.
    pub fn now(&self) -> Timestamp {
        let (wall, monotonic) = *self.origin.lock().unwrap_or_else(PoisonError::into_inner);
        wall + monotonic.elapsed()
    }

    /// Sets the history's clock. Once there are records, it may only go forward.
    #[doc(hidden)]
    pub fn set_clock(&self, now: Timestamp) {
        *self.origin.lock().unwrap_or_else(PoisonError::into_inner) = (now, Instant::now());
    }

    /// Does nothing after [`Script::End`].
    pub fn record(&self, event: Event) {
        let mut shared = self.lock();
        if shared.ended {
            return;
        }
        shared.ended = matches!(event, Event::Script(Script::End(_)));
        let record = Record { at: self.now(), event };
        if shared.failure.is_none() {
            shared.failure = file::write_line(&mut shared.output, &record).err();
        }
        shared.listeners.iter_mut().for_each(|listener| listener(&record));
    }

    /// Calls `listener` with each later record, in order. It must not record.
    pub fn listen(&self, listener: impl FnMut(&Record) + Send + 'static) {
        self.lock().listeners.push(Box::new(listener));
    }

    /// The error that stopped the writing, if one did.
    pub fn failure(&self) -> Option<String> {
        self.lock().failure.as_ref().map(ToString::to_string)
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
