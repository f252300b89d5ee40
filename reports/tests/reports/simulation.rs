//! The whole gate, with its default policy, on made-up releases with skewed and noisy timings.

use plumbline_reports::{Phase, Phase::*, Report, gate::Policy};

use crate::{gate::gate, runs::*};

const NODES_A_SAMPLE: usize = 3;

/// Every phase, with a median in seconds that is long enough for noise to count as a slowdown.
#[rustfmt::skip]
const PHASES: [(Phase, f64); 22] = [
    (PendingToReady, 50.0), (PendingToClaim, 1.2), (Launch, 3.0), (LaunchRequest, 1.0),
    (LaunchCall, 2.0), (Registration, 25.0), (Boot, 24.0), (NodeToRegistered, 1.0),
    (Initialization, 15.0), (NodeStartup, 14.0), (ReadyToInitialized, 1.0), (PodReady, 5.0),
    (Replacement, 45.0), (Handover, 2.0), (Deletion, 70.0), (FirstEviction, 1.0), (Drain, 5.0),
    (TerminationRequest, 1.0), (Shutdown, 60.0), (Finalizer, 3.0), (NoticeToDrained, 7.0),
    (NoticeToTaint, 1.0),
];

/// Spreads are standard deviations of a time's logarithm.
#[derive(Clone, Copy, Debug)]
struct Noise {
    /// Shared by the nodes of one execution of a scenario.
    execution: f64,
    node: f64,
    /// Shared by everything in one run, as when its machine is slower.
    run: f64,
    /// The share of executions in which a phase takes 1.5 to 3 times as long.
    stragglers: f64,
}

const ASSUMED: Noise = Noise { execution: 0.08, node: 0.05, run: 0.02, stragglers: 0.05 };

/// What a run holds, and what is done to it.
#[derive(Clone, Copy)]
struct Shape {
    scenarios: usize,
    repetitions: usize,
    /// How many of the scenarios pass through a phase.
    reach: fn(Phase) -> usize,
    slowdown: f64,
    /// The phases that take turns at being slowed.
    slowed: fn(Phase) -> bool,
}

const REPEATED: Shape =
    Shape { scenarios: 1, repetitions: 20, reach: |_| 1, slowdown: 1.3, slowed: |_| true };

/// As `smoke`: most scenarios add a node, some remove one, and one each replaces or is interrupted.
const SMOKE: Shape = Shape {
    scenarios: 7,
    repetitions: 1,
    reach: |phase| match phase {
        Replacement | Handover | NoticeToDrained | NoticeToTaint => 1,
        FirstEviction | Drain => 4,
        Deletion | TerminationRequest | Shutdown | Finalizer => 5,
        _ => 6,
    },
    slowdown: 5.08,
    slowed: |phase| phase <= PodReady,
};

struct Simulation {
    shape: Shape,
    noise: Noise,
    random: fastrand::Rng,
    blank: Report,
}

impl Simulation {
    fn new(shape: Shape, noise: Noise) -> Self {
        Self {
            shape,
            noise,
            random: fastrand::Rng::with_seed(1),
            blank: report_of(&[("a::b", true)], |_| {}),
        }
    }

    /// Log-normal, by the Box-Muller transform.
    fn factor(&mut self, spread: f64) -> f64 {
        let radius = (-2.0 * (1.0 - self.random.f64()).ln()).sqrt();
        (spread * radius * (std::f64::consts::TAU * self.random.f64()).cos()).exp()
    }

    fn run(&mut self, slowed: Option<Phase>) -> Report {
        let mut report = self.blank.clone();
        let Shape { scenarios, repetitions, reach, slowdown, .. } = self.shape;
        report.scenarios = vec![report.scenarios[0].clone(); scenarios * repetitions];
        let drift = self.factor(self.noise.run);
        for (scenario, number) in report.scenarios.iter_mut().zip((0..scenarios).cycle()) {
            scenario.name = format!("a::{number}");
            let shared = PHASES.map(|(phase, median)| {
                let straggles = self.random.f64() < self.noise.stragglers;
                let straggle = if straggles { 1.5 + 1.5 * self.random.f64() } else { 1.0 };
                let slowdown = if slowed == Some(phase) { slowdown } else { 1.0 };
                (phase, median * drift * straggle * slowdown * self.factor(self.noise.execution))
            });
            let own = |_| {
                let reached = shared.into_iter().filter(|(phase, _)| number < reach(*phase));
                node(reached.map(|(phase, time)| (phase, time * self.factor(self.noise.node))))
            };
            scenario.timings.nodes = (0..NODES_A_SAMPLE).map(own).collect();
        }
        report
    }

    fn blocked_phases(&mut self, slowed: Option<Phase>) -> Vec<Option<Phase>> {
        let baselines = [named("baseline", earlier(self.run(None), 1))];
        let decision = gate(&Policy::default(), &baselines).decide(&self.run(slowed)).unwrap();
        decision.blocks.iter().map(|block| block.phase).collect()
    }

    fn share_blocked_unchanged(&mut self, releases: usize) -> f64 {
        (0..releases).filter(|_| !self.blocked_phases(None).is_empty()).count() as f64
            / releases as f64
    }

    /// Each phase takes its turn, and only a block that names it counts.
    fn share_caught(&mut self, releases: usize) -> f64 {
        let is_slowed = self.shape.slowed;
        let phases = PHASES.into_iter().map(|(phase, _)| phase).filter(|phase| is_slowed(*phase));
        let slowed = phases.cycle().take(releases).map(Some);
        slowed.filter(|slowed| self.blocked_phases(*slowed).contains(slowed)).count() as f64
            / releases as f64
    }
}

#[test]
fn under_one_percent_of_unchanged_releases_are_blocked() {
    let blocked = Simulation::new(REPEATED, ASSUMED).share_blocked_unchanged(600);
    assert!(blocked < 0.01, "{blocked}");
}

#[test]
fn a_slowdown_of_one_phase_by_30_percent_is_caught_95_times_in_100() {
    let caught = Simulation::new(REPEATED, ASSUMED).share_caught(330);
    assert!(caught >= 0.95, "{caught}");
}

#[test]
fn against_one_baseline_smoke_blocks_a_fivefold_slowdown_and_hardly_anything_else() {
    let mut simulation = Simulation::new(SMOKE, ASSUMED);
    let (blocked, caught) = (simulation.share_blocked_unchanged(600), simulation.share_caught(240));
    assert!(blocked < 0.01 && caught >= 0.95, "{blocked}, {caught}");
}

fn print_error_rates(shape: Shape, levels: &[(f64, f64)]) {
    for &(execution, run) in levels {
        let mut simulation = Simulation::new(shape, Noise { execution, run, ..ASSUMED });
        let (blocked, caught) =
            (simulation.share_blocked_unchanged(5000), simulation.share_caught(1100));
        println!(
            "execution {execution}, run {run}: blocked {:.2}%, caught {:.1}%",
            blocked * 100.0,
            caught * 100.0
        );
    }
}

#[test]
#[ignore = "prints a table, and takes minutes without --release"]
fn error_rates_at_other_levels_of_noise() {
    let levels = [(0.08, 0.02), (0.08, 0.0), (0.15, 0.02), (0.25, 0.02), (0.08, 0.05)];
    print_error_rates(REPEATED, &levels);
}

#[test]
#[ignore = "prints a table, and takes a minute without --release"]
fn error_rates_of_smoke_against_one_baseline() {
    print_error_rates(SMOKE, &[(0.08, 0.02), (0.25, 0.02), (0.5, 0.02), (0.25, 0.2)]);
}
