//! The electrons as a picture, with position across and velocity up.

use anyhow::Result;
use ucl_examples::heat::picture;

use crate::plasma::{LENGTH, Plasma};

const WIDTH: usize = 880;
const HEIGHT: usize = 300;

/// The velocity at the top, in beam speeds.
const REACH: f64 = 3.0;

/// A PNG, whose brightness is the logarithm of the count in each pixel.
pub fn draw(plasma: &Plasma) -> Result<Vec<u8>> {
    let (queue, state) = (&plasma.queue, &plasma.state);
    let mut counts = vec![0.0_f32; WIDTH * HEIGHT];
    for (x, v) in queue.download(&state.x)?.into_iter().zip(queue.download(&state.v)?) {
        let (across, down) = (x / LENGTH, (1.0 - v / state.speed / REACH) / 2.0);
        if (0.0..1.0).contains(&across) && (0.0..1.0).contains(&down) {
            counts[(down * HEIGHT as f64) as usize * WIDTH + (across * WIDTH as f64) as usize] +=
                1.0;
        }
    }
    // A tenth of an undisturbed beam's count is as bright as any.
    let full = (state.x.len() as f32 / (20 * WIDTH) as f32).ln_1p();
    picture::encode(&counts.iter().map(|count| count.ln_1p() / full).collect::<Vec<_>>(), WIDTH)
}
