// Sorts a video's events into the timeline's lanes.
const MOST_LANES_A_FACET = 4;

export function titleOf({ name, suggested, details: { strokes, serve } = {} }) {
  const more = serve ? `, ${serve === 1 ? "first" : "second"} serve` : strokes > 1 ? `, ${strokes} strokes` : "";
  return `${name}${suggested ? "?" : ""}${more}`;
}

/** Each lane has a `name`, and `spans` in order. Tags that overlap get a lane each. */
export function lanesOf({ events, stroke_rates: rates }) {
  const groups = Map.groupBy(events, ({ facet, label }) => (facet === "sound" && label === "hit" ? "hits" : `.${facet}`));
  const lanes = [...groups].flatMap(([key, spans]) => {
    const rows = [];
    for (const span of spans) {
      const row = rows.find((each) => each.at(-1).end <= span.start + 0.01) ?? rows[MOST_LANES_A_FACET - 1];
      if (row) row.push(span);
      else rows.push([span]);
    }
    return rows.map((row) => ({ name: key === "hits" ? "Hits" : row[0].facet_name, spans: row, areTicks: key === "hits" }));
  });
  const named = rates.map((each) => ({ ...each, name: `≈ ${Math.round(each.per_minute)} strokes a minute` }));
  if (named.length) lanes.push({ name: "Stroke rate", spans: named });
  return lanes.length ? lanes : [{ name: "", spans: [] }];
}
