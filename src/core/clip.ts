/** Text cut to about `limit` characters, keeping its head and its tail, where errors and totals usually are. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const [head, tail] = [text.slice(0, half), text.slice(text.length - half)];
  return `${head}\n[... ${text.length - 2 * half} characters left out ...]\n${tail}`.toWellFormed();
}

export function oneLine(text: string, width: number): string {
  const flat = text
    .slice(0, 4 * width)
    .replace(/\s+/g, ' ')
    .trim();
  return flat.length > width ? `${flat.slice(0, width - 3).toWellFormed()}...` : flat;
}
