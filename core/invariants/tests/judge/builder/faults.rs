//! The queue, faults and the controller's starts and stops.

use super::*;

impl Builder {
    pub fn notice(self, notice: Notice) -> Self {
        let message = || "m1".to_owned();
        let builder = self.event(Event::Queue(QueueEvent::Sent { message: message(), notice }));
        builder.event(Event::Queue(QueueEvent::Received { message: message() }))
    }

    pub fn consume(self) -> Self {
        self.event(Event::Queue(QueueEvent::Deleted { message: "m1".into() }))
    }

    pub fn start_controller(self) -> Self {
        self.event(Event::Controller(ControllerEvent::Started {
            replica: "karpenter".into(),
            version: None,
        }))
    }

    pub fn stop_controller(self) -> Self {
        self.event(Event::Controller(ControllerEvent::Stopped { replica: "karpenter".into() }))
    }

    pub fn inject(self, fault: Fault) -> Self {
        let injection = Injection { fault, skip: 0, times: None };
        self.event(Event::Fault(FaultEvent::Injected { id: FaultId(1), injection }))
    }

    pub fn fault_hits(self, target: &str) -> Self {
        self.event(Event::Fault(FaultEvent::Struck { id: FaultId(1), target: target.into() }))
    }

    pub fn heal(self) -> Self {
        self.event(Event::Fault(FaultEvent::Healed { id: FaultId(1) }))
    }

    pub fn gap(self, source: Source, since: i64) -> Self {
        self.event(Event::Gap { source, since: time(since) })
    }
}
