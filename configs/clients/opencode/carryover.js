// Written by `carryover init opencode`, which replaces any change to this file.
// It hands OpenCode's events to `carryover hook`, and its answers back.
import { execFile } from "node:child_process";

const program = "carryover";

export const Carryover = async ({ client, directory }) => {
  const ask = (name, session, fields) =>
    new Promise((resolve) => {
      const options = { timeout: 10000, windowsHide: true };
      const hook = execFile(program, ["hook", "opencode"], options, (error, output) => resolve(error ? "" : output));
      hook.stdin.on("error", () => {});
      hook.stdin.end(JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory, ...fields }));
    }).catch(() => "");

  // Why a session's next prompt gets the brief. One that is not here was resumed.
  const causes = new Map();
  const subagents = new Set();

  const failed = async (session, error) => {
    const message = await ask("StopFailure", session, { error });
    if (message) await client.tui.showToast({ body: { message, variant: "warning", duration: 30000 } }).catch(() => {});
  };

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        causes.set(properties.info.id, "startup");
        if (properties.info.parentID) subagents.add(properties.info.id);
      } else if (type === "session.compacted") {
        causes.set(properties.sessionID, "compact");
      } else if (type === "session.error") {
        await failed(properties.sessionID, properties.error?.data?.message);
      } else if (type === "session.status" && properties.status.type === "retry") {
        await failed(properties.sessionID, properties.status.message);
      }
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (subagents.has(sessionID) || parts.length === 0) return;
      const source = causes.get(sessionID) ?? "resume";
      causes.set(sessionID, "");
      const answers = await Promise.all([
        source && ask("SessionStart", sessionID, { source }),
        source !== "startup" && ask("UserPromptSubmit", sessionID, {}),
      ]);
      const text = answers.filter(Boolean).join("\n");
      // A synthetic part goes to the model, and is not shown as the person's words.
      if (text) parts.push({ id: parts.at(-1).id + "c", sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
  };
};
