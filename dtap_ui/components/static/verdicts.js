// The traversal's decisions in words and numbers.
import { COMPUTED, DEFERRED, EXCLUDED, INCLUDED, SPLIT } from "./decisions.js";

export const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function number(value) {
  if (Math.abs(value) > 1e150) return value > 0 ? "∞" : "−∞";
  const extreme = Math.abs(value) >= 1e10 || (value && Math.abs(value) < 1e-4);
  const options = { maximumSignificantDigits: 5, notation: extreme ? "scientific" : "standard" };
  return (value + 0).toLocaleString("en", options).replaceAll("-", "−");
}

const side = (symbol, value) => `<i>${symbol}</i> = <b>${number(value)}</b>`;

const HEADLINES = {
  [SPLIT]: "Undecided: open the reference node",
  [EXCLUDED]: "Excluded",
  [INCLUDED]: "Included",
  [COMPUTED]: "Two leaves: tested point by point",
  [DEFERRED]: "Undecided: left to the query’s children",
};

const compare = (holds) => (holds ? "≤" : "&gt;");

function rhoTest(d, k) {
  const reach = d.getReach(k);
  if (d.fate[k] === INCLUDED)
    return {
      tests: [`${side("shortest reach", reach)} ≥ ${side("dmax", d.toLength(d.max_distance[k]))}`],
      reason:
        "dmax is the greatest distance between the two boxes. Every reference point reaches " +
        "the whole query node, so a formula gives their sum.",
    };
  const holds = d.max_radius[k] <= d.min_distance[k];
  return {
    holds,
    tests: [`${side("longest reach", reach)} ${compare(holds)} ${side("dmin", d.toLength(d.min_distance[k]))}`],
    reason:
      "dmin is the gap between the two boxes. " +
      (holds
        ? "No reference point reaches across it, so none sends support to the query node."
        : "Some reference points may reach across it."),
  };
}

// Either bound is enough. With weights, a third test can succeed where both fail.
function alphaTest(d, k) {
  const [S, u, rho, slope] = [d.similarity[k], d.availability_bound[k], d.rho_mean[k], d.slope[k]];
  const term = (value) => (value < 0 ? `(${number(value)})` : number(value));
  const bounds = [
    [`1: <i>u + S</i> = ${number(u)} + ${term(S)}`, u + S, "second", d.second[k]],
    [`2: <i>ρ̄ + c·S</i> = ${number(rho)} + ${number(slope)} × ${term(S)}`, rho + slope * S, "second + ā", d.shifted_second[k]],
  ];
  const isSatisfied = ([, left, , right]) => left <= right;
  const unweighted = ["3: <i>S / w</i>", -d.min_distance[k], "second / w", d.unweighted_second[k]];
  if (!bounds.some(isSatisfied) && isSatisfied(unweighted)) bounds.push(unweighted);
  const holds = bounds.some(isSatisfied);
  return {
    holds,
    tests: bounds.map(
      ([formula, left, symbol, right]) =>
        `Bound ${formula} = <b>${number(left)}</b> ${compare(left <= right)} ${side(symbol, right)}` +
        (left <= right ? " ✓" : ""),
    ),
    reason:
      `${holds ? "No candidate here can" : "A candidate here might"} beat a query point’s ` +
      "second-best offer. S, u and ρ̄ are the box’s highest similarity, availability and mean ρ. " +
      "Bound 2 takes the point’s own support, its mean α (ā) and part of S, out of ρ̄.",
  };
}

export function verdict(d, k) {
  const [rows, columns] = [d.size(d.query[k]), d.size(d.reference[k])];
  const { holds, tests, reason } = d.pass === "rho" ? rhoTest(d, k) : alphaTest(d, k);
  const spared = holds && d.fate[k] !== EXCLUDED;
  return {
    headline: HEADLINES[d.fate[k]],
    test: tests.join("<br>"),
    scope: `query depth ${d.depth[d.query[k]]} · ${whole(rows)} × ${whole(columns)} points`,
    reason: spared ? `${reason} But that rule is switched off.` : reason,
  };
}

export function overview(d, query, tiles) {
  const scope = `${counted(d.size(query), "point")}, depth ${d.depth[query]}`;
  if (!tiles.length) {
    const reason = d.isTraced(d.start[query])
      ? "Each traversal starts further down, at a small query node against the root. Go deeper."
      : "Its decisions are traced on request.";
    return { headline: "Query node", test: "", scope, reason };
  }
  const words = { [EXCLUDED]: "excluded", [INCLUDED]: "included", [COMPUTED]: "tested point by point" };
  const parts = Object.entries({ ...words, [DEFERRED]: "undecided" }).flatMap(([fate, word]) => {
    const own = tiles.filter((k) => d.fate[k] === Number(fate));
    const points = own.reduce((sum, k) => sum + d.size(d.reference[k]), 0);
    return own.length ? `<b>${whole(points)}</b> ${word}` : [];
  });
  return {
    headline: "Query node",
    test: `Points in ${counted(tiles.length, "reference node")}: ${parts.join(", ")}`,
    scope,
    reason: "Point at a box or a block, or press Next box, to see the inequality that decided it.",
  };
}
