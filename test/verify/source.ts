/** A tree held in memory, for what only reads one. */
export const sourceOf = (files) => ({
  tree: 'none',
  files: new Map(Object.keys(files).map((path) => [path, { mode: '100755', id: path }])),
  read: async (paths) => new Map(paths.filter((path) => path in files).map((path) => [path, Buffer.from(files[path])])),
});
