//! Puts shapes in columns by depth, ordered and shifted so that arrows are short and cross little.

use foldhash::HashMap;

use super::Picture;

const SWEEPS: usize = 7;
/// The height of the lane that carries arrows through a column, where a shape's is 1.
const LANE: f64 = 0.35;
/// Past this many lanes, further arrows run straight.
const MOST_LANES: usize = 5_000;

/// The shapes come first, then the lanes.
#[derive(Default)]
pub(super) struct Layout {
    pub columns: Vec<usize>,
    /// Of each middle, from the top.
    pub heights: Vec<f64>,
    /// The shapes and lanes that each arrow passes, from its start to its end.
    pub routes: Vec<Vec<usize>>,
}

pub(super) fn lay_out(picture: &Picture) -> Layout {
    let (mut columns, mut lanes, mut routes) = (picture.ranks().1, HashMap::default(), Vec::new());
    for arrow in &picture.arrows {
        let between = columns[arrow.from] + 1..columns[arrow.to];
        let mut route = vec![arrow.from];
        // Arrows from one shape share their lanes.
        for column in between.take(if lanes.len() < MOST_LANES { usize::MAX } else { 0 }) {
            route.push(*lanes.entry((arrow.from, column)).or_insert_with(|| {
                columns.push(column);
                columns.len() - 1
            }));
        }
        route.push(arrow.to);
        routes.push(route);
    }
    let mut neighbours = [vec![Vec::new(); columns.len()], vec![Vec::new(); columns.len()]];
    for pair in routes.iter().flat_map(|route| route.windows(2)) {
        neighbours[0][pair[1]].push(pair[0]);
        neighbours[1][pair[0]].push(pair[1]);
    }
    let mut stacks = vec![Vec::new(); columns.iter().max().map_or(0, |last| last + 1)];
    columns.iter().enumerate().for_each(|(at, column)| stacks[*column].push(at));

    let (mut heights, size) =
        (vec![0.0; columns.len()], |at: usize| if at < picture.shapes.len() { 1.0 } else { LANE });
    for sweep in 0..SWEEPS {
        for stack in &mut stacks {
            let wanted = |at: usize| match &neighbours[sweep % 2][at][..] {
                [] => heights[at],
                others => others.iter().map(|it| heights[*it]).sum::<f64>() / others.len() as f64,
            };
            let mut wishes: Vec<(usize, f64)> = stack.iter().map(|at| (*at, wanted(*at))).collect();
            wishes.sort_by(|a, b| a.1.total_cmp(&b.1));
            *stack = wishes.iter().map(|(at, _)| *at).collect();
            spread(&wishes, size)
                .into_iter()
                .zip(&*stack)
                .for_each(|(height, at)| heights[*at] = height);
        }
        stacks.reverse();
    }
    let top = heights
        .iter()
        .enumerate()
        .map(|(at, height)| height - size(at) / 2.0)
        .fold(f64::MAX, f64::min);
    Layout { columns, heights: heights.into_iter().map(|height| height - top).collect(), routes }
}

/// The places nearest to the wishes that keep their order and do not overlap: those that collide move as a block.
fn spread(wishes: &[(usize, f64)], size: impl Fn(usize) -> f64) -> Vec<f64> {
    let (mut offsets, mut used) = (Vec::new(), 0.0);
    let mut blocks: Vec<(f64, usize)> = Vec::new();
    for (at, wish) in wishes {
        let offset = used + size(*at) / 2.0;
        let (mut sum, mut count) = (wish - offset, 1);
        while let Some((other, members)) =
            blocks.pop_if(|(other, members)| *other / *members as f64 > sum / count as f64)
        {
            (sum, count) = (sum + other, count + members);
        }
        blocks.push((sum, count));
        offsets.push(offset);
        used += size(*at);
    }
    blocks
        .into_iter()
        .flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count))
        .zip(offsets)
        .map(|(shift, offset)| shift + offset)
        .collect()
}
