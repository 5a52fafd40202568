// The part that each column would play in a question. The service has the last word.

const MAX_PATTERNS = 200;

const fold = (text) => text.normalize("NFKC").replace(/\s+/g, " ").trim().toLowerCase();

const indexes = new WeakMap();

function indexOf(table) {
  if (!indexes.has(table)) {
    const names = table.columns.map((column) => column.name);
    const byName = new Map(table.columns.map((column) => [column.name, column]));
    indexes.set(table, { names, byName, folded: names.map(fold), matches: new Map() });
  }
  return indexes.get(table);
}

export const columnNames = (table) => indexOf(table).names;

/** Letter case and spacing matter only between twins. */
export function columnNamed(table, name) {
  const { byName, folded } = indexOf(table);
  return name ? (byName.get(name) ?? table.columns[folded.indexOf(fold(name))]) : undefined;
}

/** The columns that a name, or a pattern such as `lab_*`, stands for. */
export function matching(table, pattern) {
  const { names, byName, folded, matches } = indexOf(table);
  if (byName.has(pattern)) return [pattern];
  if (!matches.has(pattern)) {
    const fits = globTest(fold(pattern));
    matches.set(
      pattern,
      names.filter((_, at) => fits(folded[at])),
    );
  }
  return matches.get(pattern);
}

/** As Python's `fnmatch`. Each piece between stars takes its first fit, so no pattern is slow. */
function globTest(pattern) {
  const pieces = pattern.split("*").map((piece) =>
    piece.replace(/\[(!?)(.[^\]]*)\]|[^\w ]/gsu, (sign, not, set) => {
      if (set) return `[${not && "^"}${set.replace(/[\\\]^]/g, "\\$&")}]`;
      return sign === "?" ? "." : `\\u{${sign.codePointAt(0).toString(16)}}`;
    }),
  );
  const last = pieces.length - 1;
  const source = pieces.map((piece, at) => {
    if (at === 0) return piece;
    return at === last ? `.*${piece}` : `(?=(?<p${at}>.*?${piece}))\\k<p${at}>`;
  });
  try {
    const expression = new RegExp(`^${source.join("")}$`, "su");
    return (name) => expression.test(name);
  } catch {
    return () => false; // a range such as [z-a]
  }
}

/** Each column that a list of names and patterns covers, to the entry that covers it. */
export function expand(table, entries = []) {
  const { byName } = indexOf(table);
  const patterns = entries.filter((entry) => !byName.has(entry)).slice(0, MAX_PATTERNS);
  const covered = new Map();
  for (const entry of [...patterns, ...entries.filter((each) => byName.has(each))]) {
    for (const name of matching(table, entry)) covered.set(name, entry);
  }
  return covered;
}

/**
 * For each column, `use` is its part in words, and `by` is the entry of `exclude` or `require` that
 * decided it. A `fixed` part is set elsewhere in the form.
 */
export function rolesOf(
  table,
  { target, time, group, site, holdout, exclude, require, include, kinds = {} },
) {
  const patient =
    group === "" || group == null ? table.columns.find((each) => each.may_group)?.name : group;
  const named = { "hold-out": holdout?.column, site, patient, "follow-up": time, outcome: target };
  const fixed = new Map(
    Object.entries(named).map(([use, name]) => [columnNamed(table, name), use]),
  );
  const [excluded, required, included] = [exclude, require, include].map((each) =>
    expand(table, each),
  );
  return table.columns.map((column) => {
    const { name, kind } = column;
    if (fixed.has(column)) return { column, use: fixed.get(column), fixed: true };
    if (required.has(name)) return { column, use: "required", by: required.get(name) };
    if (excluded.has(name)) return { column, use: "excluded", by: excluded.get(name) };
    const usable = kind === "numeric" || kind === "categorical" || Object.hasOwn(kinds, name);
    return {
      column,
      use: usable && (!include?.length || included.has(name)) ? "candidate" : "left out",
    };
  });
}

export const mayBeChosen = ({ use }) => use === "candidate" || use === "required";
