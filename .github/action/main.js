// The action's one step. With a model it takes an issue to a pull request, and without one it gives a pull request a receipt.
await import(process.env.INPUT_MODEL?.trim() ? './issue.js' : './verify.js');
