//! A picture for the terminal: a line for each shape, with its arrows in lanes on the left, as git draws history.

use super::Picture;

/// Past this many lanes, lines would only confuse, so each shape lists what it comes after.
const MOST_LANES: usize = 24;

impl Picture {
    /// Each shape's lanes, its label, and its details.
    pub fn rows(&self) -> Vec<[String; 3]> {
        let (graph, count) = (self.ranks().0, self.shapes.len());
        let mut incoming = vec![Vec::new(); count];
        self.arrows.iter().for_each(|arrow| incoming[arrow.to].push(arrow));
        let mut open_parents: Vec<usize> = (0..count).map(|at| graph.parents(at).count()).collect();
        let mut open_children: Vec<usize> =
            (0..count).map(|at| graph.children(at).count()).collect();
        // Going deep first ends each lane soon.
        let mut ready: Vec<usize> = (0..count).rev().filter(|at| open_parents[*at] == 0).collect();
        let (mut lanes, mut drawn): (Vec<Option<usize>>, Vec<(usize, String)>) = Default::default();
        while let Some(shape) = ready.pop() {
            let before = lanes.clone();
            let joined: Vec<usize> = graph
                .parents(shape)
                .filter_map(|parent| before.iter().position(|it| *it == Some(parent)))
                .collect();
            graph.parents(shape).for_each(|parent| open_children[parent] -= 1);
            lanes.iter_mut().for_each(|lane| *lane = lane.filter(|it| open_children[*it] > 0));
            let ended = joined.iter().copied().filter(|lane| lanes[*lane].is_none()).min();
            let own = ended.or(lanes.iter().position(Option::is_none)).unwrap_or(lanes.len());
            lanes.resize(lanes.len().max(own + 1), None);
            let (first, last) = (
                joined.iter().fold(own, |a, b| a.min(*b)),
                joined.iter().fold(own, |a, b| a.max(*b)),
            );
            let cell = |lane: usize| {
                let mark = match (joined.contains(&lane), lanes[lane].is_some()) {
                    _ if lane == own => {
                        if joined.is_empty() {
                            '○'
                        } else {
                            '●'
                        }
                    }
                    (true, goes_on) => [['╰', '┴', '╯'], ['├', '┼', '┤']][usize::from(goes_on)]
                        [usize::from(lane > first) + usize::from(lane == last)],
                    (false, true) => '│',
                    (false, false) => [' ', '─'][usize::from((first..last).contains(&lane))],
                };
                [mark, if (first..last).contains(&lane) { '─' } else { ' ' }]
            };
            drawn.push((
                shape,
                (0..lanes.len().min(MOST_LANES))
                    .flat_map(cell)
                    .collect::<String>()
                    .trim_end()
                    .into(),
            ));
            lanes[own] = Some(shape).filter(|it| open_children[*it] > 0);
            let mut children: Vec<usize> = graph.children(shape).collect();
            children.sort_unstable_by_key(|child| {
                (open_children[*child] == 0, std::cmp::Reverse(*child))
            });
            for child in children {
                open_parents[child] -= 1;
                ready.extend((open_parents[child] == 0).then_some(child));
            }
        }
        let is_tangled = lanes.len() > MOST_LANES;
        let row = |(shape, lanes): (usize, String)| {
            let worth_saying = incoming[shape].iter().filter(|it| {
                is_tangled
                    || !it.label.is_empty()
                    || !graph.parents(shape).any(|parent| parent == it.from)
            });
            let said: Vec<String> = worth_saying
                .map(|it| {
                    format!("{} ({})", self.shapes[it.from].label, it.label)
                        .trim_end_matches(" ()")
                        .into()
                })
                .collect();
            let after = if said.is_empty() {
                String::new()
            } else {
                format!("; after {}", said.join(", "))
            };
            [
                if is_tangled { "●".into() } else { lanes },
                self.shapes[shape].label.clone(),
                format!("{}{after}", self.shapes[shape].detail),
            ]
        };
        drawn.into_iter().map(row).collect()
    }
}
