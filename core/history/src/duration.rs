use jiff::SignedDuration;

/// A duration in its two largest units: `674ms`, `1.5s`, `42s`, `15m3s`, `2d15h`.
#[doc(hidden)]
pub fn format_duration(duration: SignedDuration) -> String {
    let seconds = duration.as_secs().unsigned_abs();
    let pair = |large, large_unit, small, small_unit| match small {
        0 => format!("{large}{large_unit}"),
        _ => format!("{large}{large_unit}{small}{small_unit}"),
    };
    match seconds {
        0 if duration.subsec_millis() != 0 => format!("{}ms", duration.subsec_millis().abs()),
        1..10 if duration.subsec_nanos() != 0 => format!("{:.1}s", duration.as_secs_f64().abs()),
        0..60 => format!("{seconds}s"),
        60..3600 => pair(seconds / 60, 'm', seconds % 60, 's'),
        3600..86400 => pair(seconds / 3600, 'h', seconds % 3600 / 60, 'm'),
        _ => pair(seconds / 86400, 'd', seconds % 86400 / 3600, 'h'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_shows_its_two_largest_units() {
        let millis = [0, 674, 1_500, 42_400, 120_000, 903_000, 3_661_000, 226_800_000];
        let shown = millis.map(|millis| format_duration(SignedDuration::from_millis(millis)));
        assert_eq!(shown, ["0s", "674ms", "1.5s", "42s", "2m", "15m3s", "1h1m", "2d15h"]);
    }
}
