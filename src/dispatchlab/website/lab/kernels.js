// Kernels that no notebook is attached to, which check progress and bring lessons up to date.
const OUTPUT_TYPES = ["stream", "display_data", "execute_result", "error"];
const MOST_OUTPUTS = 400;

export async function startKernel(app) {
  const { kernels, kernelspecs } = app.serviceManager;
  await app.started;
  await kernelspecs.refreshSpecs();
  return kernels.startNew({ name: "python" });
}

// Runs some code, and gives its outputs as a notebook would hold them.
export async function outputsOf(kernel, code) {
  const outputs = [];
  const running = kernel.requestExecute({ code, allow_stdin: false, stop_on_error: false });
  running.onIOPub = ({ header: { msg_type: type }, content }) => {
    const isSpare = content.name === "stdout" && outputs.length > MOST_OUTPUTS;
    if (OUTPUT_TYPES.includes(type) && !isSpare) outputs.push({ output_type: type, ...content });
  };
  await running.done;
  return outputs;
}
