//! Seeded property tests.

mod cron;
mod diff;
mod machine;
mod merge;
mod references;
mod secrets;

fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
