//! A one-sided Wilcoxon-Mann-Whitney test, summed over strata. It uses only the order of the
//! samples, so it assumes nothing about their distribution.

/// Beyond this many pairs the normal approximation is close, and the counts would overflow.
const MOST_EXACT_PAIRS: usize = 2500;

/// Samples that can be compared with each other. Neither side is empty.
pub(super) struct Stratum {
    pub new: Vec<f64>,
    pub old: Vec<f64>,
}

impl Stratum {
    /// Each new sample with each old one.
    pub fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.new.iter().flat_map(|new| self.old.iter().map(|old| (*new, *old)))
    }
}

/// The chance of new samples that rank this high or higher if nothing has changed. A tie counts
/// as no slowdown.
pub(super) fn p_value(strata: &[Stratum]) -> f64 {
    let slower = strata.iter().flat_map(Stratum::pairs).filter(|(new, old)| new > old).count();
    if pair_count(strata) > MOST_EXACT_PAIRS {
        return normal_tail(strata, slower);
    }
    let each = strata.iter().map(|stratum| distribution(stratum.new.len(), stratum.old.len()));
    let total = each.fold(vec![1.0], |total, next| convolve(&total, &next));
    total[slower..].iter().sum::<f64>().min(1.0)
}

/// The p-value if every new sample were slower than every old one.
pub(super) fn least_p_value(strata: &[Stratum]) -> f64 {
    let one_order = |Stratum { new, old }: &Stratum| {
        (1..=new.len()).map(|k| k as f64 / (old.len() + k) as f64).product::<f64>()
    };
    strata.iter().map(one_order).product()
}

fn pair_count(strata: &[Stratum]) -> usize {
    strata.iter().map(|stratum| stratum.new.len() * stratum.old.len()).sum()
}

/// The chance of each number of slower pairs. The counts of the orders that give them are the
/// coefficients of the product of `(1 - q^(m + k)) / (1 - q^k)` for `k` from 1 to `n`.
fn distribution(n: usize, m: usize) -> Vec<f64> {
    let (n, m) = (n.min(m), n.max(m));
    let mut orders = vec![0_i128; n * m + 1];
    orders[0] = 1;
    for k in 1..=n {
        for pairs in (m + k..=k * m).rev() {
            orders[pairs] -= orders[pairs - m - k];
        }
        for pairs in k..=k * m {
            orders[pairs] += orders[pairs - k];
        }
    }
    let all = orders.iter().sum::<i128>() as f64;
    orders.into_iter().map(|count| count as f64 / all).collect()
}

fn convolve(one: &[f64], another: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; one.len() + another.len() - 1];
    for (shift, chance) in one.iter().enumerate() {
        sums[shift..].iter_mut().zip(another).for_each(|(sum, other)| *sum += chance * other);
    }
    sums
}

fn normal_tail(strata: &[Stratum], slower: usize) -> f64 {
    let variance = |Stratum { new, old }: &Stratum| {
        (new.len() * old.len() * (new.len() + old.len() + 1)) as f64 / 12.0
    };
    let deviation = strata.iter().map(variance).sum::<f64>().sqrt();
    let z = (slower as f64 - 0.5 - pair_count(strata) as f64 / 2.0) / deviation;
    libm::erfc(z / std::f64::consts::SQRT_2) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the places whose bits are set in `order` to the new side.
    fn stratum(order: u32, size: u32) -> Stratum {
        let (new, old): (Vec<_>, Vec<_>) = (0..size).partition(|place| order >> place & 1 == 1);
        let times = |places: Vec<u32>| places.into_iter().map(f64::from).collect();
        Stratum { new: times(new), old: times(old) }
    }

    fn orders(new: u32, size: u32) -> impl Iterator<Item = u32> + Clone {
        (0..1_u32 << size).filter(move |order| order.count_ones() == new)
    }

    #[test]
    fn p_values_match_a_count_of_every_order() {
        let cases: Vec<_> = orders(3, 7)
            .flat_map(|first| {
                orders(3, 5).map(move |second| [stratum(first, 7), stratum(second, 5)])
            })
            .collect();
        let slower = |strata: &[Stratum]| {
            strata.iter().flat_map(Stratum::pairs).filter(|(a, b)| a > b).count()
        };
        let counts: Vec<_> = cases.iter().map(|strata| slower(strata)).collect();
        for (strata, count) in cases.iter().zip(&counts) {
            let as_extreme = counts.iter().filter(|other| *other >= count).count();
            assert!((p_value(strata) - as_extreme as f64 / cases.len() as f64).abs() < 1e-12);
        }
        assert!((least_p_value(&cases[0]) - 1.0 / cases.len() as f64).abs() < 1e-12);
    }

    #[test]
    fn the_approximation_takes_over_close_to_the_exact_value_and_errs_towards_passing() {
        let times = |from: f64| (0..50).map(|step| from + f64::from(step)).collect();
        let strata = [Stratum { new: times(10.5), old: times(0.0) }];
        let slower = strata[0].pairs().filter(|(new, old)| new > old).count();
        let ratio = normal_tail(&strata, slower) / p_value(&strata);
        assert!((1.0..1.25).contains(&ratio), "{ratio}");
    }

    #[test]
    fn equal_samples_are_no_evidence() {
        assert!(p_value(&[Stratum { new: vec![1.0; 20], old: vec![1.0; 20] }]) > 0.99);
    }
}
