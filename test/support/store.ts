/** The entries of one type in every run of a store, subagents included. */
export async function entriesOfType(store, type) {
  const journals = await Promise.all((await store.find('')).map((id) => store.read(id)));
  return journals.flat().filter((entry) => entry.type === type);
}
