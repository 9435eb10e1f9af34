//! A model from weights that were trained elsewhere.

use std::sync::Arc;

use safetensors::{Dtype, SafeTensors};

use super::Model;
use crate::config::Config;
use crate::error::{Error, Result, listing};
use crate::graph::Parameter;
use crate::models::Blueprint;
use crate::train::{Fitted, Summary};

impl Model {
    /// Makes a Lag-Llama from its settings and the contents of a safetensors file. That must hold every parameter as an
    /// f32 matrix, under the name and in the shape that it has in a model file, and nothing else.
    ///
    /// With `w` for `hidden_size`, and `m` for 8`w`/3 rounded up to a multiple of 256:
    ///
    /// | Name | Shape |
    /// |---|---|
    /// | `embedding.weights`, `embedding.bias` | (lag steps + 2 + time features) × `w`, 1 × `w` |
    /// | `block.N.attention_norm.gains`, `block.N.perceptron_norm.gains`, `norm.gains` | 1 × `w` |
    /// | `block.N.queries.weights`, and the same for `keys`, `values` and `attention_output` | `w` × `w` |
    /// | `block.N.gate.weights` | `w` × 2`m`, of which SiLU takes the left half |
    /// | `block.N.perceptron_output.weights` | `m` × `w` |
    /// | `head.weights`, `head.bias` | `w` × 3, 1 × 3: location, scale, degrees of freedom |
    pub fn from_tensors(config: &Config, safetensors: &[u8]) -> Result<Self> {
        let blueprint = Blueprint::without_data(config)?;
        let tensors = SafeTensors::deserialize(safetensors)
            .map_err(|cause| Error::format(format!("the tensors are not a safetensors file: {cause}")))?;
        let graph = blueprint.network().graph;
        check(graph.parameters(), &tensors)?;
        let (mut weights, mut broken) = (graph.zero_weights()?, Vec::new());
        for parameter in graph.parameters() {
            let (values, tensor) = (&mut weights[parameter.range()], tensors.tensor(&parameter.name));
            let bytes = tensor.iter().flat_map(|tensor| tensor.data().as_chunks().0);
            values.iter_mut().zip(bytes).for_each(|(value, bytes)| *value = f32::from_le_bytes(*bytes));
            broken.extend(values.iter().any(|value| !value.is_finite()).then(|| format!("`{}`", parameter.name)));
        }
        if !broken.is_empty() {
            return Err(Error::format(format!("these tensors have values that are not finite: {}", listing(broken))));
        }
        let summary = Summary::untrained(graph.parameter_count());
        Ok(Self::single(Fitted { blueprint: Arc::new(blueprint), weights, offsets: Vec::new(), summary }))
    }
}

fn check(parameters: &[Parameter], tensors: &SafeTensors) -> Result<()> {
    let (mut missing, mut misshapen) = (Vec::new(), Vec::new());
    for Parameter { name, rows, cols, .. } in parameters {
        match tensors.tensor(name).map(|tensor| (tensor.dtype(), tensor.shape().to_vec())) {
            Err(_) => missing.push(format!("`{name}`")),
            Ok((Dtype::F32, shape)) if shape == [*rows, *cols] => {}
            Ok((dtype, shape)) => misshapen.push(format!("`{name}` is {dtype:?} {shape:?}, not F32 [{rows}, {cols}]")),
        }
    }
    let is_extra = |name: &&str| parameters.iter().all(|parameter| parameter.name != *name);
    let mut extra: Vec<String> = tensors.names().into_iter().filter(is_extra).map(|name| format!("`{name}`")).collect();
    extra.sort_unstable();
    let faults = [("missing", missing), ("misshapen", misshapen), ("unexpected", extra)].into_iter();
    let faults: Vec<String> = faults
        .filter(|(_, names)| !names.is_empty())
        .map(|(how, names)| format!("{how}: {}", listing(names)))
        .collect();
    if faults.is_empty() {
        return Ok(());
    }
    Err(Error::format(format!("the tensors do not fit the settings; {}", faults.join("; "))))
}
