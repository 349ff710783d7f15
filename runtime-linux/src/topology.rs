//! The machine's cores: which are isolated, which share a physical core, and their NUMA nodes.

use crate::{Cores, Error};
use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

/// A source, a window worker, two pricers and a sink.
const CORES_WORTH_ISOLATING: usize = 5;

/// A logical processor that is online.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Core {
    /// The kernel's number for it.
    pub number: usize,
    /// Its NUMA node.
    pub node: usize,
    /// The lowest number among the threads of its physical core.
    pub physical: usize,
    /// Whether `isolcpus` took it from the scheduler at boot.
    pub isolated_at_boot: bool,
    /// The folder of the isolated cgroup partition that holds it.
    pub partition: Option<PathBuf>,
}

impl Core {
    /// Whether the scheduler keeps other work off it.
    pub fn is_isolated(&self) -> bool {
        self.isolated_at_boot || self.partition.is_some()
    }
}

/// What sysfs says of the cores.
#[derive(Clone, Debug)]
pub struct Topology(Vec<Core>);

impl Topology {
    /// Reads the files under `root`, which is `/` for this machine. A missing one lists nothing.
    pub fn read(root: &Path) -> Self {
        let system = root.join("sys/devices/system");
        let isolated = list(system.join("cpu/isolated"));
        let nodes = list(system.join("node/online")).into_iter();
        let nodes: Vec<_> = nodes
            .map(|node| (node, list(system.join(format!("node/node{node}/cpulist")))))
            .collect();
        let mut partitions = Vec::new();
        find_partitions(&root.join("sys/fs/cgroup"), &mut partitions);
        let core = |number| {
            let threads = system.join(format!("cpu/cpu{number}/topology/thread_siblings_list"));
            Core {
                number,
                node: holder(&nodes, number).unwrap_or(0),
                physical: list(threads).into_iter().min().unwrap_or(number),
                isolated_at_boot: isolated.contains(&number),
                partition: holder(&partitions, number),
            }
        };
        Self(list(system.join("cpu/online")).into_iter().map(core).collect())
    }

    /// In order of number.
    pub fn cores(&self) -> &[Core] {
        &self.0
    }

    /// The cores to name on the boot line: those that are isolated already, or else a few whole
    /// physical cores of one node. The first physical core is left to the kernel.
    pub fn worth_isolating(&self) -> Vec<usize> {
        let mut chosen: Vec<_> = self.0.iter().filter(|core| core.is_isolated()).collect();
        if chosen.is_empty() {
            chosen = self.best_node(self.0.iter().rev().filter(|core| core.physical != 0));
            chosen.truncate(CORES_WORTH_ISOLATING);
        }
        let is_chosen = |core: &&Core| {
            chosen.iter().any(|it| it == core || (it.physical == core.physical && it.physical != 0))
        };
        self.0.iter().filter(is_chosen).map(|core| core.number).collect()
    }

    /// Chooses among the cores that the process's cpuset has `permitted`. Its affinity mask has
    /// `allowed`, which narrows the choice only if it names an isolated core: by default it has none.
    pub(crate) fn isolated(&self, permitted: &[usize], allowed: &[usize]) -> Result<Cores, Error> {
        let isolated = || self.0.iter().filter(|core| core.is_isolated());
        let first = isolated().next().ok_or(Error::NoIsolatedCores)?;
        let is_narrowed = isolated().any(|core| allowed.contains(&core.number));
        let usable = if is_narrowed { allowed } else { permitted };
        let chosen = self.best_node(isolated().filter(|core| usable.contains(&core.number)));
        let mut hot: Vec<_> = chosen.iter().map(|core| core.number).collect();
        if hot.is_empty() {
            return Err(Error::IsolatedElsewhere { partition: first.partition.clone() });
        }
        let mut housekeeping = self.housekeeping(&hot, allowed);
        // A partition confines the whole process, so its least quiet core has to do the chores.
        if housekeeping.is_none_or(|core| self.shares(core, &hot)) && hot.len() > 1 {
            housekeeping = hot.pop();
        }
        Ok(Cores { node: self.node_of(&hot), numbers: hot, housekeeping })
    }

    /// The best of `allowed` to do chores for `hot`: no sibling of theirs, not isolated, near, and
    /// no sibling of an isolated core that another run may have.
    pub(crate) fn housekeeping(&self, hot: &[usize], allowed: &[usize]) -> Option<usize> {
        let node = self.node_of(hot);
        let isolated: Vec<_> =
            self.0.iter().filter(|it| it.is_isolated()).map(|it| it.number).collect();
        let free = allowed.iter().filter(|core| !hot.contains(core));
        (free.filter_map(|&number| self.core(number)))
            .min_by_key(|it| {
                (
                    self.shares(it.number, hot),
                    it.is_isolated(),
                    Some(it.node) != node,
                    self.shares(it.number, &isolated),
                )
            })
            .map(|core| core.number)
    }

    /// The node of all these `cores`, if they have one and the machine has others.
    pub(crate) fn node_of(&self, cores: &[usize]) -> Option<usize> {
        let node = self.core(*cores.first()?)?.node;
        let mut elsewhere = self.0.iter().filter(|core| core.node != node).peekable();
        (elsewhere.peek().is_some() && elsewhere.all(|core| !cores.contains(&core.number)))
            .then_some(node)
    }

    fn core(&self, number: usize) -> Option<&Core> {
        self.0.iter().find(|core| core.number == number)
    }

    fn shares(&self, number: usize, others: &[usize]) -> bool {
        let physical = |number| self.core(number).map(|core| core.physical);
        others.iter().any(|&other| physical(other) == physical(number))
    }

    /// One thread of each physical core, on the node that has most. A core whose sibling runs other
    /// work comes last.
    fn best_node<'a>(&self, candidates: impl Iterator<Item = &'a Core>) -> Vec<&'a Core> {
        let mut distinct: Vec<&Core> = Vec::new();
        for core in candidates {
            if distinct.iter().all(|seen| seen.physical != core.physical) {
                distinct.push(core);
            }
        }
        let on_node = |node| distinct.iter().filter(|core| core.node == node).count();
        let node = distinct.iter().map(|core| core.node).min_by_key(|&node| Reverse(on_node(node)));
        distinct.retain(|core| Some(core.node) == node);
        distinct.sort_by_key(|core| {
            self.0.iter().any(|other| other.physical == core.physical && !other.is_isolated())
        });
        distinct
    }
}

fn list(path: PathBuf) -> Vec<usize> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.parse().map(|cores: Cores| cores.numbers).unwrap_or_default()
}

fn holder<T: Clone>(groups: &[(T, Vec<usize>)], core: usize) -> Option<T> {
    groups.iter().find(|(_, cores)| cores.contains(&core)).map(|(name, _)| name.clone())
}

fn find_partitions(group: &Path, found: &mut Vec<(PathBuf, Vec<usize>)>) {
    // A partition that the kernel could not form reads "isolated invalid".
    let kind = fs::read_to_string(group.join("cpuset.cpus.partition")).unwrap_or_default();
    if kind.trim() == "isolated" {
        found.push((group.to_owned(), list(group.join("cpuset.cpus.effective"))));
    }
    let children = fs::read_dir(group).into_iter().flatten().flatten().map(|entry| entry.path());
    for child in children.filter(|child| child.join("cpuset.cpus.partition").exists()) {
        find_partitions(&child, found);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: &str = "0-15";

    /// Two nodes of four physical cores. Threads n and n + 8 are siblings.
    fn machine(isolated: &str, partition: Option<(&str, &str)>) -> Topology {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join("sys").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        };
        write("devices/system/cpu/online", ALL);
        write("devices/system/cpu/isolated", isolated);
        write("devices/system/node/online", "0-1");
        write("devices/system/node/node0/cpulist", "0-3,8-11");
        write("devices/system/node/node1/cpulist", "4-7,12-15");
        for core in 0..16 {
            let path = format!("devices/system/cpu/cpu{core}/topology/thread_siblings_list");
            write(&path, &format!("{},{}", core % 8, core % 8 + 8));
        }
        if let Some((kind, cores)) = partition {
            write("fs/cgroup/desk/cpuset.cpus.partition", "root");
            write("fs/cgroup/desk/hot/cpuset.cpus.partition", kind);
            write("fs/cgroup/desk/hot/cpuset.cpus.effective", cores);
        }
        Topology::read(root.path())
    }

    fn choose(topology: &Topology, permitted: &str, allowed: &str) -> Result<String, Error> {
        let numbers = |list: &str| list.parse::<Cores>().unwrap().numbers;
        let cores = topology.isolated(&numbers(permitted), &numbers(allowed))?;
        Ok(format!("{:?} {:?} {:?}", cores.numbers, cores.housekeeping, cores.node))
    }

    #[test]
    fn takes_one_thread_of_each_core_on_the_fullest_node() {
        let topology = machine("3,5-7,11,14-15", None);
        // Core 5's sibling is not isolated, so it comes last, and 13 does no chores.
        assert_eq!(choose(&topology, ALL, "13,0-2,4").unwrap(), "[6, 7, 5] Some(4) Some(1)");
        assert_eq!(choose(&topology, ALL, "13,0").unwrap(), "[6, 7, 5] Some(0) Some(1)");
        assert_eq!(choose(&topology, ALL, "0,3").unwrap(), "[3] Some(0) Some(0)");
        assert_eq!(choose(&topology, "0-3", "0-2").unwrap(), "[3] Some(0) Some(0)");
    }

    #[test]
    fn a_partition_serves_only_the_processes_inside_it() {
        let topology = machine("", Some(("isolated", "5-7,13-15")));
        assert_eq!(choose(&topology, "5-7,13-15", "5-7,13-15").unwrap(), "[5, 6] Some(7) Some(1)");
        assert_eq!(choose(&topology, "5", "5").unwrap(), "[5] None Some(1)");
        let outside = choose(&topology, "0-4", "0-4").unwrap_err().to_string();
        assert!(outside.contains("desk/hot/cgroup.procs"), "{outside}");
    }

    #[test]
    fn a_partition_that_failed_isolates_nothing() {
        let topology = machine("", Some(("isolated invalid (Cpu list not exclusive)", "5-7")));
        assert!(matches!(choose(&topology, ALL, ALL), Err(Error::NoIsolatedCores)));
    }

    #[test]
    fn advises_whole_cores_of_one_node() {
        assert_eq!(machine("", None).worth_isolating(), [4, 5, 6, 7, 12, 13, 14, 15]);
        assert_eq!(machine("2,8", None).worth_isolating(), [2, 8, 10]);
    }

    #[test]
    fn cores_on_two_nodes_have_no_node() {
        assert_eq!(machine("", None).node_of(&[3, 4]), None);
    }
}
