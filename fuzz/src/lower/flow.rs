//! Structured control flow.

use super::Lowering;
use super::variables::{Current, Edge};
use crate::tree::{Id, If, Loop, Statement, Switch, Test, Way};

/// A loop or a switch that is being lowered, with the branches out of it so far.
pub struct Construct {
    merge: Id,
    breaks: Vec<Edge>,
    /// A loop's.
    continue_target: Option<Id>,
    continues: Vec<Edge>,
}

impl Lowering<'_> {
    pub(super) fn label(&mut self, label: &str) {
        self.define(label, "OpLabel", &[]);
        self.block = Some(label.into());
    }

    fn labels<const N: usize>(&mut self) -> [Id; N] {
        [(); N].map(|()| self.fresh())
    }

    fn branch(&mut self, label: &str) -> Option<Edge> {
        let edge = self.edge()?;
        self.emit("OpBranch", &[label]);
        Some(edge)
    }

    fn merge(&mut self, label: &str, edges: &[Edge], outer: &Current) {
        self.join(label, edges, outer);
        // Within a continue construct even a block that is never reached must lead to the back edge.
        if edges.is_empty() && self.continuing == 0 {
            self.emit("OpUnreachable", &[]);
            self.block = None;
        }
    }

    /// Ends the open block as one that takes `way`, and gives the label that it leads to.
    fn target(&mut self, way: &Way) -> Id {
        let (edge, is_loop) = (self.edge(), !matches!(way, Way::SwitchBreak));
        let own = self.constructs.iter_mut().rev().find(|own| own.continue_target.is_some() == is_loop);
        let own = own.expect("a way out lies within what it leaves");
        match (way, &own.continue_target) {
            (Way::Continue, Some(label)) => {
                own.continues.extend(edge);
                label.clone()
            }
            _ => {
                own.breaks.extend(edge);
                own.merge.clone()
            }
        }
    }

    pub(super) fn leave(&mut self, way: &Way) {
        match way {
            Way::Return(Some(value)) => self.emit("OpReturnValue", &[&self.value(value)]),
            Way::Return(None) => self.emit("OpReturn", &[]),
            _ => {
                let label = self.target(way);
                self.emit("OpBranch", &[&label]);
            }
        }
        self.block = None;
    }

    /// Takes `way` where `condition` is `when`, and goes on in a new block elsewhere.
    fn leave_if(&mut self, condition: &str, when: bool, way: &Way, next: &str) {
        let out = self.target(way);
        let [yes, no] = if when { [&*out, next] } else { [next, &*out] };
        self.emit("OpBranchConditional", &[condition, yes, no]);
        self.label(next);
    }

    pub(super) fn selection(&mut self, own: &If) {
        let (condition, [yes, no, merge]) = (self.value(&own.condition), self.labels());
        if let [[Statement::Leave(way)], []] = own.arms.each_ref().map(Vec::as_slice)
            && own.is_direct
            && !matches!(way, Way::Return(_))
        {
            return self.leave_if(&condition, true, way, &merge);
        }
        let Some(header) = self.edge() else { return };
        let has_else = !own.arms[1].is_empty();
        self.emit("OpSelectionMerge", &[&merge, own.control]);
        self.emit("OpBranchConditional", &[&condition, &yes, if has_else { &no } else { &merge }]);
        let mut edges = if has_else { Vec::new() } else { vec![header.clone()] };
        for (label, arm) in [yes, no].iter().zip(&own.arms).take(1 + usize::from(has_else)) {
            self.join(label, std::slice::from_ref(&header), &header.current);
            self.statements(arm);
            edges.extend(self.branch(&merge));
        }
        self.merge(&merge, &edges, &header.current);
    }

    pub(super) fn switch(&mut self, own: &Switch) {
        let Some(header) = self.edge() else { return };
        let (labels, merge): (Vec<Id>, Id) = (own.cases.iter().map(|_| self.fresh()).collect(), self.fresh());
        let default = own.cases.iter().position(|case| case.literals.is_empty());
        let mut operands = vec![self.value(&own.selector), default.map_or(&merge, |at| &labels[at]).clone()];
        for (case, label) in own.cases.iter().zip(&labels) {
            operands.extend(case.literals.iter().flat_map(|literal| [literal.to_string(), label.clone()]));
        }
        self.emit("OpSelectionMerge", &[&merge, "None"]);
        self.emit("OpSwitch", &operands.iter().map(String::as_str).collect::<Vec<_>>());

        let breaks = if default.is_some() { Vec::new() } else { vec![header.clone()] };
        self.constructs.push(Construct { merge, breaks, continue_target: None, continues: Vec::new() });
        let mut fallen = None;
        for (at, case) in own.cases.iter().enumerate() {
            let edges: Vec<Edge> = [header.clone()].into_iter().chain(fallen.take()).collect();
            self.join(&labels[at], &edges, &header.current);
            self.statements(&case.body);
            match labels.get(at + 1).filter(|_| case.falls_through) {
                Some(next) => fallen = self.branch(next),
                None => self.statements(&[Statement::Leave(Way::SwitchBreak)]),
            }
        }
        self.close(&header.current);
    }

    fn close(&mut self, outer: &Current) {
        if let Some(Construct { merge, breaks, .. }) = self.constructs.pop() {
            self.merge(&merge, &breaks, outer);
        }
    }

    pub(super) fn repetition(&mut self, own: &Loop) {
        let [header, body, rest, next, merge, counter] = self.labels();
        let (of, mut bound) = (self.type_id(&own.counter.kind), self.specialized(own.bound.clone()));
        if let Some(varying) = &own.varying {
            bound = self.op("OpBitwiseAnd", &[&of, &self.value(varying), &bound]);
        }
        let goes_on = |all: &mut Self, count: &str| {
            all.op(&format!("Op{}", own.comparison), &["%bool", &all.value(count), &bound])
        };
        let mut variable = own.counter.clone();
        variable.id = counter.clone();
        self.declare_variable(&variable, own.home, &own.first);
        let Some(entry) = self.branch(&header) else { return };

        self.label(&header);
        let phis = self.open_phis(own, &counter, &entry);
        let at_header = self.current.clone();
        self.read(&own.counter.id, &counter);
        let continue_target = Some(next.clone());
        let (breaks, continues) = Default::default();
        self.constructs.push(Construct { merge: merge.clone(), breaks, continue_target, continues });
        let condition = (own.test == Test::Header).then(|| goes_on(self, &own.counter.id));
        self.emit("OpLoopMerge", &[&merge, &next, own.control]);
        if let Some(condition) = condition {
            self.leave_if(&condition, false, &Way::Break, &body);
        } else {
            self.branch(&body);
            self.label(&body);
        }
        if own.test == Test::Body {
            let condition = goes_on(self, &own.counter.id);
            self.leave_if(&condition, false, &Way::Break, &rest);
        }
        self.statements(&own.body);
        self.statements(&[Statement::Leave(Way::Continue)]);

        let continues = self.constructs.last_mut().map(|own| std::mem::take(&mut own.continues)).unwrap_or_default();
        self.join(&next, &continues, &at_header);
        let mut condition = None;
        if !continues.is_empty() {
            self.continuing += 1;
            self.statements(&own.continuing);
            self.continuing -= 1;
            let stepped = self.op("OpIAdd", &[&of, &self.value(&own.counter.id), &own.step]);
            self.assign(&counter, &stepped);
            condition = (own.test == Test::BackEdge).then(|| goes_on(self, &stepped));
        }
        let back = self.block.clone().unwrap_or_default();
        for (at, variable) in phis {
            self.code[at].operands.extend([self.current[&variable].clone(), back.clone()]);
        }
        if let Some(condition) = condition {
            self.target(&Way::Break);
            self.emit("OpBranchConditional", &[&condition, &header, &merge]);
        } else {
            self.branch(&header);
        }
        let mut outer = entry.current;
        outer.shift_remove(&counter);
        self.close(&outer);
    }

    /// A phi for each variable that the loop changes, with its place in the code. They still lack the back edge.
    fn open_phis(&mut self, own: &Loop, counter: &str, entry: &Edge) -> Vec<(usize, Id)> {
        let within: Vec<&Statement> = own.body.iter().chain(&own.continuing).flat_map(Statement::flattened).collect();
        let is_assigned =
            |id: &str| within.iter().any(|one| matches!(one, Statement::Assign { variable, .. } if variable == id));
        let mut phis = Vec::new();
        for (variable, value) in entry.current.iter().filter(|(id, _)| *id == counter || is_assigned(id)) {
            phis.push((self.code.len(), variable.clone()));
            let type_id = self.variables[variable].type_id.clone();
            self.current[variable] = self.op("OpPhi", &[&type_id, value, &entry.from]);
        }
        phis
    }
}
