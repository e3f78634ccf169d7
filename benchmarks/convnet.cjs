// Online backprop in ConvNetJS. Reads a job as JSON, and prints its best CPU time and the weights that it reached.
const convnet = require("../static/node_modules/convnetjs");

const job = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const inputs = job.x.map((row) => new convnet.Vol(row));

function train() {
  const net = new convnet.Net();
  net.makeLayers([
    { type: "input", out_sx: 1, out_sy: 1, out_depth: job.x[0].length },
    ...job.hidden.map((units) => ({ type: "fc", num_neurons: units, activation: "tanh" })),
    { type: "regression", num_neurons: 1 },
  ]);
  const layers = net.layers.filter((layer) => layer.layer_type === "fc");
  layers.forEach((layer, index) => {
    job.layers[index].forEach((weights, unit) => {
      layer.filters[unit].w.set(weights.slice(0, -1));
      layer.biases.w[unit] = weights.at(-1);
    });
  });
  const trainer = new convnet.SGDTrainer(net, { learning_rate: job.step_size, momentum: 0, batch_size: 1 });
  const began = process.cpuUsage();
  for (let step = 0; step < job.steps; step++) {
    trainer.train(inputs[step % inputs.length], job.d[step % inputs.length]);
  }
  const { user, system } = process.cpuUsage(began);
  const weights = layers.map((layer) => layer.filters.map((filter, unit) => [...filter.w, layer.biases.w[unit]]));
  return { seconds: (user + system) / 1e6, layers: weights };
}

const rounds = Array.from({ length: job.rounds }, train);
console.log(JSON.stringify(rounds.reduce((best, round) => (round.seconds < best.seconds ? round : best))));
