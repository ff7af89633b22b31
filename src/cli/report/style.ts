/** The style sheet of every page. */
import { Markup } from './markup.ts';

export const STYLE = new Markup(`
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f7fa, #11151c); --panel: light-dark(#fff, #1a202a); --tint: light-dark(#eaf0f8, #273142);
  --ink: light-dark(#1b2430, #e4e9f1); --faint: light-dark(#5f6b7c, #9aa6b8); --rule: light-dark(#d5dce6, #364154);
  --down: light-dark(#0b63ce, #6db1ff); --up: light-dark(#a85a00, #f0b25a);
  --good: light-dark(#1a7a45, #5fd394); --bad: light-dark(#c0281f, #ff8c85);
}
* { box-sizing: border-box; }
body { max-width: 1560px; margin: 0 auto; padding: 28px 32px; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0 0 16px; font-size: 24px; }
h2 { margin: 28px 0 4px; font-size: 18px; }
p { margin: 2px 0; color: var(--faint); overflow-wrap: anywhere; }
.verdict { margin-top: 12px; font-weight: 600; color: var(--bad); }
.verdict.fits { color: var(--good); }
.panel, dl div { background: var(--panel); border: 1px solid var(--rule); border-radius: 10px; }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 0; }
dl div { padding: 10px 16px; }
dt { color: var(--faint); font-size: 13px; }
dd { margin: 0; font-size: 24px; font-weight: 600; }

figure { margin: 12px 0 0; }
.canvas { padding: 12px; overflow-x: auto; }
figcaption { display: flex; flex-wrap: wrap; gap: 2px 24px; padding: 8px 16px; border-top: 1px solid var(--rule); color: var(--faint); font-size: 13px; }
figcaption i { display: inline-block; width: 22px; margin-right: 8px; vertical-align: middle; border-top: 2px solid var(--use); }
figcaption i.unused { border-top-style: dotted; }
.down { --use: var(--down); }
.up { --use: var(--up); }
.unused { --use: var(--faint); }
svg { display: block; margin: auto; font: 12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
text { fill: var(--ink); dominant-baseline: central; }
.rows { text-anchor: end; }
.link { fill: none; stroke: var(--use); stroke-width: 1.2; opacity: 0.55; }
.link.down { stroke-width: 2; opacity: 0.85; }
.link.unused { stroke-dasharray: 2 4; }
.link:hover { stroke-width: 4; opacity: 1; }
.body { fill: var(--panel); stroke: var(--rule); stroke-width: 1.5; }
.head { font-weight: 700; }
.head rect { fill: var(--tint); }
.start .body { stroke: var(--down); }
.start .head rect { fill: var(--down); }
.start .head text { fill: var(--panel); }
.empty .body { stroke-dasharray: 4 3; }
.empty .head rect { fill: none; }
.empty .head text, .line.unused text { fill: var(--faint); }
.badge { fill: var(--use); }
text.order { fill: var(--panel); font-size: 10px; font-weight: 700; text-anchor: middle; }

.tables { columns: 2 520px; gap: 12px; margin-top: 12px; }
.tables .panel { margin-bottom: 12px; padding: 10px 8px; break-inside: avoid; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
caption { padding: 2px 8px 6px; font-size: 15px; font-weight: 600; text-align: left; }
th, td { padding: 4px 8px; text-align: left; vertical-align: top; }
th { color: var(--faint); font-size: 13px; font-weight: 500; white-space: nowrap; }
td { border-top: 1px solid var(--rule); }
.numeric { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.numeric:first-child { width: 1%; }
.totalled tr:last-child td { font-weight: 700; }

.privacy .panel { margin-top: 12px; padding: 10px 8px; overflow-x: auto; }
.privacy table { min-width: 640px; table-layout: fixed; }
.privacy td { overflow-wrap: anywhere; }
.privacy th:first-child { width: 24%; }
.privacy th:nth-child(even) { width: 96px; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 12px; }
h3 { margin: 2px 8px 6px; font-size: 15px; }
ul { margin: 0 8px; padding-left: 18px; font-size: 14px; }
.tag { padding: 1px 8px; border: 1px solid; border-radius: 10px; font-size: 12px; font-weight: 600; }
.tag.masked { color: var(--good); }
.tag.dropped { color: var(--faint); }
.tag.clear { color: var(--up); }
.import .panel { margin: 8px 0 12px; padding: 10px 8px; overflow-x: auto; }
.import dl { margin-top: 16px; }
.import td, .import li, .import caption { overflow-wrap: anywhere; white-space: pre-line; }
.import td:first-child { min-width: 160px; }
.import li + li { margin-top: 4px; }
.import .error { border-color: var(--bad); }
.import .error p { margin: 0 8px 6px; color: var(--ink); white-space: pre-line; }
.failures caption { font-weight: 400; }
.failures th:first-child, details th:first-child { width: 28%; }
.failures th:nth-child(2) { width: 80px; }
.failed, .skipped { color: var(--bad); font-weight: 600; }
.skipped { color: var(--up); }
summary { margin-top: 8px; font-weight: 600; cursor: pointer; }
@media print { .canvas svg { min-width: 0 !important; } }
`);
