//! Batches that several threads share.

use super::trials;
use crate::device::cpu::isa::Isa;
use crate::device::cpu::plan::CpuPlan;
use crate::device::{Plan, State};
use crate::graph::Reuse;
use crate::threads::Threads;

#[test]
fn threads_share_a_large_batch_and_agree_with_one() {
    let mut trial = trials().filter(|trial| trial.name.starts_with("wide layers")).last().unwrap();
    trial.origins = trial.origins.repeat(61);
    let program = trial.graph.forward_and_backward(trial.loss);
    let isa = Isa::available().next().unwrap();
    let [one, three, again] = [1, 3, 3].map(|count| {
        let threads = Threads::exactly(count);
        let mut plan = CpuPlan::new(isa, threads, &program, trial.origins.len(), Reuse::On).unwrap();
        assert_eq!(plan.workers.len(), count);
        plan.bind(trial.frame.clone()).unwrap();
        plan.write(State::Weights, &trial.weights).unwrap();
        let loss = threads.run(|| plan.differentiate(&trial.origins, 0, false)).unwrap();
        [&[loss], &*plan.workers[0].gradient].concat()
    });
    assert_eq!(three, again);
    one.iter().zip(three).for_each(|(&one, three)| trial.assert_close(isa, three, one.into(), one.abs().into()));
}
