//! The growth rate of the instability, as theory gives it and as a run shows it.

/// Below this the first ripple still rings, and above it the beams are bent.
const LINEAR: std::ops::Range<f64> = 1e-4..1e-2;

/// That of a wave of number 1 in two cold beams of this `speed`, from their dispersion relation
/// `2 = 1 / (ω - v)² + 1 / (ω + v)²`.
pub fn growth_rate(speed: f64) -> f64 {
    ((2.0 * speed * speed + 0.25).sqrt() - speed * speed - 0.5).sqrt()
}

/// The slope of the logarithm of `amplitudes`, which are `interval` apart, by least squares. A run that
/// has not passed through the linear phase has none.
pub fn measured_rate(amplitudes: &[f64], interval: f64) -> Option<f64> {
    let end = amplitudes.iter().position(|&amplitude| amplitude >= LINEAR.end)?;
    let start = amplitudes[..end].iter().rposition(|&amplitude| amplitude < LINEAR.start)? + 1;
    let times = (start..end).map(|at| (at as f64 - (start + end - 1) as f64 / 2.0) * interval);
    let moment: f64 = times.clone().zip(&amplitudes[start..end]).map(|(t, a)| t * a.ln()).sum();
    (end - start > 1).then(|| moment / times.map(|t| t * t).sum::<f64>())
}
