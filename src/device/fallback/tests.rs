use std::sync::atomic::{AtomicIsize, Ordering};

use super::*;
use crate::config::RunConfig;
use crate::device::{Description, Rule, open_cpu};
use crate::graph::{Graph, Loss, Read};
use crate::loader::{Column, Span};

/// The CPU, as a device or a plan that fails for good after some calls. A call that fails has done its work, as on a GPU it may.
struct Doomed<T>(T, Arc<AtomicIsize>);

impl<T> Doomed<T> {
    fn count<U>(&self, outcome: Result<U>) -> Result<U> {
        outcome.and_then(|value| match self.1.fetch_sub(1, Ordering::Relaxed) {
            1.. => Ok(value),
            _ => Err(Error::new(ErrorKind::Device, "a launch failed")),
        })
    }
}

impl Device for Doomed<Arc<dyn Device>> {
    fn compile(&self, program: &Program, batch_size: usize) -> Result<Box<dyn Plan>> {
        Ok(Box::new(Doomed(self.count(self.0.compile(program, batch_size))?, self.1.clone())))
    }

    fn bytes(&self, program: &Program, batch_size: usize) -> u64 {
        self.0.bytes(program, batch_size)
    }

    fn describe(&self) -> Description {
        self.0.describe()
    }
}

impl Plan for Doomed<Box<dyn Plan>> {
    fn bind(&mut self, frame: Arc<Frame>) -> Result<()> {
        self.0.bind(frame).and(self.count(Ok(())))
    }

    fn write(&mut self, state: State, values: &[f32]) -> Result<()> {
        self.0.write(state, values).and(self.count(Ok(())))
    }

    fn read(&self, state: State, values: &mut [f32]) -> Result<()> {
        self.count(self.0.read(state, values)).inspect_err(|_| values.fill(f32::NAN))
    }

    fn train(&mut self, optimiser: &Optimiser, steps: &[Step], origins: &[u32], losses: &mut [f32]) -> Result<usize> {
        let taken = self.0.train(optimiser, steps, origins, losses);
        self.count(taken)
    }

    fn gradient(&mut self, origins: &[u32], noise: u64, gradient: &mut [f32]) -> Result<f32> {
        self.0.gradient(origins, noise, gradient)
    }

    fn descend(&mut self, optimiser: &Optimiser, step: &Step, gradient: &[f32]) -> Result<()> {
        self.0.descend(optimiser, step, gradient)
    }

    fn forward(&mut self, origins: &[u32], out: &mut [f32]) -> Result<f32> {
        let loss = self.0.forward(origins, out);
        self.count(loss)
    }

    fn threads(&self, windows: usize) -> Threads {
        self.0.threads(windows)
    }

    fn shares(&self) -> Shares {
        self.0.shares()
    }
}

fn frame(pace: f32) -> Arc<Frame> {
    let mut frame = Frame::default();
    frame.push((0..40).map(|row| (pace * row as f32).sin()).collect());
    frame.push(vec![1.0; 40]);
    Arc::new(frame)
}

/// Every loss, and then the state. Midway it changes the frame and clears a moment, with steps in the journal.
fn fit(mut plan: Box<dyn Plan>, weights: &[f32]) -> Result<Vec<f32>> {
    let optimiser = Optimiser { rule: Rule::Adam { decoupled: true }, weight_decay: 0.1, clip_norm: None };
    let (mut outcome, mut values) = (vec![0.0; 9], weights.to_vec());
    plan.bind(frame(0.3))?;
    plan.write(State::Weights, weights)?;
    for (number, loss) in (1..).zip(outcome.chunks_mut(1)) {
        let step = Step { number, windows: 2, rate: 0.1, momentum: 0.9, penalty: 0.0, noise: 0 };
        plan.train(&optimiser, &[step], &[4 + number as u32, 30 - number as u32], loss)?;
        match number {
            3 => plan.bind(frame(0.7))?,
            6 => plan.write(State::FirstMoment, &vec![0.0; weights.len()])?,
            _ => {}
        }
    }
    for state in STATES {
        plan.read(state, &mut values)?;
        outcome.extend(&values);
    }
    Ok(outcome)
}

#[test]
fn whichever_call_fails_the_cpu_goes_on_to_the_same_bits() {
    let mut graph = Graph::default();
    let (lags, matrix) =
        (graph.gather(Column(0), Span::past(4), Read::Value), graph.random_parameter("w".into(), 4, 2, 0.5));
    let forecast = graph.linear(lags, matrix);
    let [target, weight] = [0, 1].map(|column| graph.gather(Column(column), Span::future(2), Read::Value));
    let loss = graph.loss(Loss::Squared, forecast, target, weight);
    let (program, weights) = (graph.forward_and_backward(loss), graph.initial_weights(0).unwrap());
    let cpu = open_cpu(&RunConfig::default()).unwrap();
    let expected = fit(cpu.compile(&program, 2).unwrap(), &weights).unwrap();
    for calls in 0.. {
        let (gpu, failure) = (Doomed(cpu.clone(), Arc::new(calls.into())), Arc::default());
        let plan = Fallback::compile(&gpu, &cpu, &failure, &program, 2).unwrap();
        assert_eq!(fit(plan, &weights).unwrap(), expected, "after {calls} calls");
        if failure.get().is_none() {
            assert!(calls > 17, "only {calls} calls reached the device");
            break;
        }
    }
}
