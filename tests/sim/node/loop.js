import OpenAI from "openai";

const client = new OpenAI({ baseURL: process.argv[2], apiKey: "none" });
const tool = {
  name: "look_up_order",
  parameters: { type: "object" },
  parse: JSON.parse,
  function: ({ order_id }) => `${order_id} shipped`,
};
for (const stream of [false, true]) {
  const messages = [{ role: "user", content: "Where is it?" }];
  const tools = [{ type: "function", function: tool }];
  console.log(await client.chat.completions.runTools({ model: "m", messages, tools, stream }).finalContent());
}
