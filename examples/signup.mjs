// An account's life with node-redis. docs/guide.md explains it.
import { createInterface } from "node:readline";
import { createClient, ErrorReply } from "redis";

const USAGE = `\
usage: signup.mjs HOST:PORT signup ACCOUNT USERNAME EMAIL VISITOR
       signup.mjs HOST:PORT rename ACCOUNT OLD NEW REQUEST
       signup.mjs HOST:PORT delete ACCOUNT USERNAME EMAIL REQUEST`;

const HOLD_MS = 15 * 60 * 1000;
const [DONE, REFUSED, WRONG, TRY_LATER] = [0, 1, 2, 3];

// Stands in for a payment provider.
async function charge(account) {
  console.log(`charge ${account}? [y/n]`);
  const lines = createInterface({ input: process.stdin });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value.startsWith("y");
}

function refund(account) {
  console.log(`refunded ${account}`);
}

function explain(error, names) {
  const [word, ...rest] = error.message.split(" ");
  if (word === "TAKEN") {
    console.log(`${names[rest[0]]}: ${rest[1]}`);
    return REFUSED;
  }
  if (word === "RATELIMIT") {
    console.log(`too many signups; wait ${rest[0]} ms`);
    return TRY_LATER;
  }
  console.log(error.message);
  const answered = error instanceof ErrorReply;
  return answered && !["TRYAGAIN", "UNAVAILABLE"].includes(word) ? WRONG : TRY_LATER;
}

async function signUp(dibs, account, username, email, visitor) {
  const names = [2, "users", username, "emails", email];
  await dibs("MRESERVE", account, HOLD_MS, ...names, "CLIENT", visitor, "WHY");

  if (!(await charge(account))) {
    await dibs("MCANCEL", account, ...names).catch(() => {});
    console.log("not paid");
    return REFUSED;
  }

  const ids = await dibs("MCONFIRM", account, ...names);
  if (ids === null) {
    refund(account);
    await dibs("MCANCEL", account, ...names).catch(() => {});
    return REFUSED;
  }
  console.log(`welcome, with id ${ids[0]}`);
  return DONE;
}

async function rename(dibs, account, from, to, request) {
  const id = await dibs("SWAP", "users", from, to, account, "KEY", request, "WHY");
  console.log(`renamed, with id ${id}`);
  return DONE;
}

async function remove(dibs, account, username, email, request) {
  const names = [2, "users", username, "emails", email];
  const flags = await dibs("MRELEASE", account, ...names, "KEY", request);
  console.log(`released ${flags[0] + flags[1]} of 2`);
  return DONE;
}

async function main(server, action, ...words) {
  const run = new Map(Object.entries({ signup: signUp, rename, delete: remove })).get(action);
  if (!run || words.length !== 4) {
    console.error(USAGE);
    return WRONG;
  }
  // A server would let the client reconnect. This program ends, to be run again.
  const client = createClient({ url: `redis://${server}`, socket: { reconnectStrategy: false } });
  client.on("error", () => {}); // the command that it strikes fails too
  const dibs = (...command) => client.sendCommand(command.map(String));
  try {
    await client.connect();
    return await run(dibs, ...words);
  } catch (error) {
    return explain(error, words.slice(1, 3));
  } finally {
    if (client.isOpen) client.destroy();
  }
}

process.exitCode = await main(...process.argv.slice(2));
