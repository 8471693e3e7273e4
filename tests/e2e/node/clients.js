// Usage: node clients.js PACKAGE PORT NAMESPACE
// Uses dibs through a stock client with its default settings, and prints the replies as JSON.
const [name, port, ns] = process.argv.slice(2);
const library = await import(name);

async function connect() {
  if (name.startsWith("ioredis")) {
    const client = new library.Redis(Number(port), "127.0.0.1");
    return [client, (...words) => client.call(...words)];
  }
  const client = await library.createClient({ url: `redis://127.0.0.1:${port}` }).connect();
  return [client, (...words) => client.sendCommand(words)];
}

const [client, call] = await connect();
client.on("error", (error) => {
  throw error;
});
const replies = {
  claim: await call("CLAIM", ns, "Zoë", "u1"),
  rival: await call("CLAIM", ns, "ZOË", "u2"),
  lookup: await call("LOOKUP", ns, "zoë"),
  available: await call("AVAILABLE", ns, "zoë", "bob"),
  error: await call("CLAIM", ns, "", "u1").catch((error) => error.message),
  ids: await Promise.all(Array.from({ length: 100 }, () => call("NEXTID"))),
  quit: await client.quit(),
};
console.log(JSON.stringify(replies));
