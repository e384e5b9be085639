use std::collections::{HashMap, HashSet};

use crate::{Job, Violation};

/// A cycle of `after` that can be reached from `jobs`, with the position of one of them that lies on it. `links` has
/// the jobs that each job follows.
pub fn find_cycle(links: &HashMap<String, Vec<String>>, jobs: &[&Job]) -> Option<(usize, Violation)> {
    let mut cleared = HashSet::new();
    for job in jobs {
        // A stack of its own, since a chain may be as long as there are jobs.
        let mut path = vec![job.name.as_str()];
        while let Some(&last) = path.last() {
            let mut above = links.get(last).into_iter().flatten().map(String::as_str);
            let Some(next) = above.find(|name| !cleared.contains(name)) else {
                cleared.insert(last);
                path.pop();
                continue;
            };
            let repeat = path.iter().position(|&name| name == next);
            path.push(next);
            if let Some(cycle) = repeat.map(|start| &path[start..]) {
                let position = jobs.iter().position(|job| cycle.contains(&job.name.as_str())).unwrap_or_default();
                let detail = format!("makes a cycle, in which no job could start: `{}`", cycle.join("` after `"));
                return Some((position, Violation::new("/after", detail)));
            }
        }
    }
    None
}
