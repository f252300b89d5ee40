//! A test for a large slowdown in every sample, where samples are too few for their order to tell.
//!
//! It takes the noisiest time that a controller has, the wait for its next poll, which is as likely
//! to be any length up to the period. For such times, the chance that all of `m` old samples lie
//! below the fastest new one divided by `r` is the chance of that order, divided by `r` to the `m`.

use super::rank_test::{self, Stratum};

/// Keeps a ratio finite when a span was too short to measure.
const SHORTEST_SECONDS: f64 = 0.001;

pub(super) fn ratio(new: f64, old: f64) -> f64 {
    new.max(SHORTEST_SECONDS) / old.max(SHORTEST_SECONDS)
}

/// The chance of a slowdown this large in every sample if nothing has changed.
pub(super) fn p_value(strata: &[Stratum]) -> f64 {
    // One straggler is slower than any number of old samples, so only as many count as are new.
    let least = |stratum: &Stratum| {
        let ratios = stratum.pairs().map(|(new, old)| ratio(new, old));
        (ratios.fold(f64::INFINITY, f64::min), stratum.new.len().min(stratum.old.len()) as f64)
    };
    let mut ratios: Vec<_> = strata.iter().map(least).collect();
    ratios.sort_by(|one, another| one.0.total_cmp(&another.0));
    if ratios.first().is_none_or(|(least, _)| *least <= 1.0) {
        return 1.0;
    }
    let chance = |ratios: &[(f64, f64)]| {
        let samples: f64 = ratios.iter().map(|(_, samples)| samples).sum();
        ratios.first().map_or(1.0, |(least, _)| least.powf(-samples))
    };
    // A straggler in the baseline must not hide the rest. It could be any of the scenarios, and
    // trying both ways doubles the chance.
    let but_one = ratios.len() as f64 * chance(&ratios[1..]);
    (2.0 * rank_test::least_p_value(strata) * chance(&ratios).min(but_one)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_that_wait_for_a_poll_reach_a_p_value_no_more_often_than_it_says() {
        const TRIALS: usize = 20_000;
        let mut random = fastrand::Rng::with_seed(1);
        for (scenarios, new, old) in [(1, 1, 1), (3, 1, 1), (6, 1, 1), (2, 1, 7), (1, 3, 3)] {
            let mut times = |count| (0..count).map(|_| 5.0 * random.f64()).collect();
            let mut trial = || {
                let stratum = |_| Stratum { new: times(new), old: times(old) };
                p_value(&Vec::from_iter((0..scenarios).map(stratum)))
            };
            let alarms = (0..TRIALS).filter(|_| trial() <= 0.01).count();
            assert!((1..TRIALS / 100).contains(&alarms), "{scenarios}, {new}, {old}: {alarms}");
        }
    }
}
