// What a source is called: its file, and the page, sheet or heading within that. Pure.

const WORKBOOK = /\.(xls[xmb]?|f?ods)$/i;

export function placeOf({ title, page, heading }) {
  if (WORKBOOK.test(title) && heading) return `sheet ${heading.split(" > ")[0]}`;
  return page ? `page ${page}` : (heading?.split(" > ").at(-1) ?? "");
}

/** No two are the same: namesakes show their folders, and passages of one place are counted. */
export function sourceNames(sources) {
  const names = sources.map((source) => {
    const hasNamesake = sources.some((other) => other.title === source.title && other.path !== source.path);
    return [(hasNamesake && source.path) || source.title, placeOf(source)].filter(Boolean).join(", ");
  });
  const count = (name, among) => among.filter((other) => other === name).length;
  return names.map((name, at) =>
    count(name, names) > 1 ? `${name} (passage ${count(name, names.slice(0, at + 1))})` : name,
  );
}
