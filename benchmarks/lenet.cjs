// Online training of a net of LeNet's shape in ConvNetJS. Reads a job as JSON, and prints its best CPU time.
const convnet = require("../static/node_modules/convnetjs");

const job = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const inputs = job.x.map((pixels) => {
  const image = new convnet.Vol(16, 16, 1, 0);
  image.w.set(pixels);
  return image;
});
const maps = { type: "conv", sx: 5, filters: 12, stride: 2, pad: 2, activation: "tanh" };
const net = new convnet.Net();
net.makeLayers([
  { type: "input", out_sx: 16, out_sy: 16, out_depth: 1 },
  { ...maps },
  { ...maps },
  { type: "fc", num_neurons: 30, activation: "tanh" },
  { type: "regression", num_neurons: 10 },
]);
const trainer = new convnet.SGDTrainer(net, { learning_rate: job.step_size, momentum: 0, batch_size: 1 });

function pass() {
  const began = process.cpuUsage();
  for (const [row, image] of inputs.entries()) trainer.train(image, job.d[row]);
  const { user, system } = process.cpuUsage(began);
  return (user + system) / 1e6;
}

const seconds = Math.min(...Array.from({ length: job.rounds }, pass));
const units = net.layers.filter((layer) => layer.layer_type === "tanh").map((layer) => layer.out_act.w.length);
console.log(JSON.stringify({ seconds, units }));
