// The answers to what a kernel asks of its page. `dispatchlab/tab/page.py` is the other end.
import { saveAll } from "./documents.js";
import { outputsOf, startKernel } from "./kernels.js";
import { tell } from "./strip.js";

const PREFIX = "dispatchlab-request:";
// The asking kernel can do nothing while it waits, not even notice an interrupt.
const LONGEST_WAIT_MILLISECONDS = 400;

export function answerRequests(app) {
  const started = new Map();
  const interruptedAt = new Map();

  app.commands.commandExecuted.connect((_, { id }) => {
    const kernel = app.shell.currentWidget?.sessionContext?.session?.kernel;
    if (kernel && /interrupt/.test(id)) interruptedAt.set(kernel.clientId, Date.now());
  });

  const answers = {
    saveAll: () => saveAll(app),
    tell,
    wasInterrupted(client, since) {
      const wasSince = interruptedAt.get(client) >= Date.parse(since);
      interruptedAt.delete(client);
      return wasSince;
    },
    async startKernel() {
      const kernel = await startKernel(app);
      started.set(kernel.id, { kernel });
      return kernel.id;
    },
    execute(id, code) {
      started.get(id).outputs = outputsOf(started.get(id).kernel, code);
    },
    outputs(id) {
      const notYet = new Promise((done) => setTimeout(done, LONGEST_WAIT_MILLISECONDS, null));
      return Promise.race([started.get(id).outputs, notYet]);
    },
    interrupt(id) {
      interruptedAt.set(started.get(id).kernel.clientId, Date.now());
    },
    async endKernel(id) {
      started.get(id).outputs?.catch(() => {});
      await started.get(id).kernel.shutdown();
      started.delete(id);
    },
  };

  const { contents } = app.serviceManager;
  const get = contents.get.bind(contents);
  contents.get = async (path, options) => {
    if (!path.startsWith(PREFIX)) return get(path, options);
    const [request, ...values] = JSON.parse(path.slice(PREFIX.length));
    let reply;
    try {
      reply = { value: await answers[request](...values) };
    } catch (error) {
      reply = { error: String(error) };
    }
    return { type: "file", format: "json", content: reply };
  };
}
