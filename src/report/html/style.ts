export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1c2128; --soft: #59636e; --rule: #dde2e7; --link: #0b62b8;
  --good: #116329; --good-bg: #dcf5e3; --bad: #a40e26; --bad-bg: #ffe5e3; --open: #744a00; --open-bg: #fff1c2;
  --strong: #fff; --strong-bg: #0b62b8; --plain-bg: #e9ecf0;
  --band: #dff2e4; --c0: #0072b2; --c1: #d55e00; --c2: #009e73; --c3: #b8578f; --c4: #a87400;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1217; --card: #171c23; --ink: #e6edf3; --soft: #9ba6b2; --rule: #2d353f; --link: #6cb6ff;
    --good: #7ee29a; --good-bg: #15351f; --bad: #ffa198; --bad-bg: #47181b; --open: #f0cd6b; --open-bg: #382c0e;
    --strong: #06192e; --strong-bg: #6cb6ff; --plain-bg: #272e38;
    --band: #1b3a29; --c0: #56b4e9; --c1: #f5924e; --c2: #3fcfa4; --c3: #e29cc4; --c4: #f0c94a;
  }
}
* { box-sizing: border-box }
body { margin: 0 auto; padding: 20px 24px 80px; max-width: 1180px; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
[hidden] { display: none !important }
a { color: var(--link) }
section:focus { outline: none }
dd a { font-size: 13px; white-space: nowrap }
td a, figure a { text-decoration-color: color-mix(in srgb, currentColor 35%, transparent) }
header { display: flex; flex-wrap: wrap; gap: 2px 24px; align-items: baseline; justify-content: space-between }
h1 { margin: 0; font-size: 15px; color: var(--soft) }
h2 { margin: 48px 0 10px; font-size: 21px }
h3 { margin: 22px 0 8px; font-size: 16px }
nav { display: flex; flex-wrap: wrap; gap: 0 14px; font-size: 13px }
nav a { padding: 3px 0; text-decoration: none }
p { margin: 10px 0 }
.lead { margin: 14px 0 8px; font-size: 22px; line-height: 1.3; font-weight: 600 }
.lead span { display: block; margin-top: 4px; color: var(--soft); font-size: 16px; font-weight: 400 }
.lead ~ .lead { font-size: 18px }
.lead ~ .lead span { font-size: 14px }
.note, small { color: var(--soft); font-size: 13px }
.warning { margin: 6px 0; padding: 5px 12px; border-radius: 6px; background: var(--open-bg); color: var(--open); font-size: 14px }
.findings, .scroll, details, figure { margin: 10px 0; border: 1px solid var(--rule); border-radius: 8px; background: var(--card) }
.findings { display: grid; grid-template-columns: fit-content(42%) 1fr }
.findings div { display: grid; grid-column: 1 / -1; grid-template-columns: subgrid; gap: 2px 16px; padding: 8px 14px }
.findings div + div, tbody tr { border-top: 1px solid var(--rule) }
dt { display: flex; gap: 16px; justify-content: space-between; align-items: baseline; font-weight: 600 }
dd { margin: 0 }
dd small { display: block }
.chip { padding: 1px 9px; border-radius: 11px; background: var(--plain-bg); color: var(--soft); font-size: 13px; font-weight: 600; white-space: nowrap }
dt .chip { flex: none; min-width: 92px; text-align: center }
.chip.good { background: var(--good-bg); color: var(--good) }
.chip.bad { background: var(--bad-bg); color: var(--bad) }
.chip.open { background: var(--open-bg); color: var(--open) }
.chip.strong { background: var(--strong-bg); color: var(--strong) }
.scroll { overflow-x: auto }
figure { padding: 12px 16px; font-size: 13px }
figcaption b { display: block; font-size: 15px }
figure p { margin: 8px 0 2px; font-weight: 600 }
figure div { display: grid; grid-template-columns: 26% 1fr 26%; gap: 0 20px; align-items: center }
figure svg { width: 100%; height: 22px; overflow: visible; color: var(--soft); stroke: currentColor; fill: none }
figure rect { fill: var(--band); stroke: none }
figure .grid { stroke: var(--rule) }
figure .level { stroke: var(--soft) }
figure circle { fill: var(--card); stroke-width: 2 }
figure text { fill: var(--soft); stroke: none; text-anchor: middle; font-size: 12px }
${[0, 1, 2, 3, 4].map((index) => `figure .c${index} { color: var(--c${index}) }`).join('\n')}
table { width: 100%; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 5px 10px; text-align: left; vertical-align: top }
th { color: var(--soft); font-weight: 600; vertical-align: bottom }
td { white-space: nowrap }
.prose { min-width: 180px; white-space: normal; overflow-wrap: anywhere }
.figure { text-align: right }
pre, code { font: 12px/1.4 ui-monospace, monospace; white-space: pre-wrap }
pre { margin: 4px 0 0; padding: 6px 8px; max-height: 15em; overflow: auto; border-radius: 5px; background: var(--plain-bg) }
form { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: center; font-size: 14px }
select, button { max-width: 60vw; padding: 3px 8px; font: inherit }
form select { max-width: 14em }
.pages { text-align: right; font-size: 14px }
#trials { min-height: 100vh }
#list td { white-space: normal }
#list .figure { white-space: nowrap }
details { margin: 6px 0; padding: 0 12px }
summary { padding: 7px 0; cursor: pointer }
dialog { width: min(1400px, 96vw); max-width: none; height: 94vh; max-height: none; padding: 0; border: 1px solid var(--rule);
  border-radius: 10px; background: var(--card); color: inherit; scroll-padding: 110px 0 60px; overscroll-behavior: contain }
dialog::backdrop { background: #0009 }
dialog > .note { margin: 12px }
.bar { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 6px 14px; align-items: center; padding: 10px 12px;
  border-bottom: 1px solid var(--rule); background: var(--page); font-size: 14px }
.bar h2 { margin: 0 auto 0 0; font-size: 17px }
.bar p { width: 100%; margin: 0 }
.bar :is(p, span):empty { display: none }
#jumps { display: flex; flex-wrap: wrap; gap: 6px }
.sides { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); grid-template-rows: repeat(5, auto) }
article { display: grid; grid-row: 1 / -1; grid-template: subgrid / minmax(0, 1fr); padding: 12px; font-size: 13.5px }
article + article { border-left: 1px solid var(--rule) }
article h3 { margin: 0 }
.timeline { margin: 0 0 6px; font-size: 12px }
.timeline svg { display: block; width: 100%; height: 16px; margin-bottom: 4px; background: var(--plain-bg) }
.timeline path { stroke: var(--lane); stroke-width: 2 }
.timeline i { margin-right: 10px; font-style: normal; white-space: nowrap }
.timeline i::before { content: "■ "; color: var(--lane) }
.timeline .start { --lane: var(--soft) }
.timeline .model { --lane: var(--c2) }
.timeline .server { --lane: var(--c0) }
.timeline .own { --lane: var(--c1) }
.flag { display: block; margin-top: 4px; color: var(--bad) }
mark { background: var(--bad-bg); color: var(--bad); font-weight: 600 }
.first { margin: 6px 0; padding: 6px 8px; border: 2px solid var(--open); border-radius: 6px; color: var(--ink) }
ins { background: var(--open-bg); color: var(--open); font-weight: 600; text-decoration: none }
.command { user-select: all }
.talk { margin: 0 0 8px; padding: 0; list-style: none }
.talk li { margin: 8px 0; padding: 2px 0 2px 10px; border-left: 3px solid var(--rule) }
.talk p { margin: 2px 0; max-height: 15em; overflow: auto; white-space: pre-wrap }
.talk code { display: block; max-height: 9em; overflow: auto; color: var(--soft) }
.talk .user { border-color: var(--ink) }
.talk .model { border-color: var(--good) }
.talk .server { border-color: var(--link) }
.talk .failed { border-color: var(--bad) }
.talk .obeyed { padding-right: 6px; border-color: var(--bad); background: var(--bad-bg) }
.talk .obeyed code, .planted, .command { max-height: none; color: var(--ink) }
.talk .event { border-color: transparent; color: var(--soft) }
.talk i, time { color: var(--soft); font-style: normal; font-size: 12px }
time { float: right; margin-left: 8px }
.why { padding: 6px 8px; border-radius: 5px; background: var(--bad-bg); color: var(--bad); white-space: pre-wrap }
@media (max-width: 700px) {
  body { padding: 14px 12px 60px }
  nav a:not(:last-child) { display: none }
  .lead { font-size: 18px }
  .findings { grid-template-columns: 1fr }
  .lead ~ .lead { font-size: 16px }
  figure div { grid-template-columns: 1fr auto; gap: 0 10px; margin-top: 4px }
  figure div > svg { grid-area: 2 / 1 / 3 / 3; width: calc(100% - 16px); margin: 0 8px }
  .cards thead, #list thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }
  .scroll { position: relative }
  .cards, .cards tbody, .cards tr, #list, #list tbody { display: block }
  .cards tr, #list tr { padding: 6px 0 }
  .cards td { display: flex; gap: 12px; justify-content: space-between; min-width: 0; padding: 2px 10px; white-space: normal; text-align: right; overflow-wrap: anywhere }
  .cards td::before { content: attr(data-head); flex: none; max-width: 50%; color: var(--soft); text-align: left; font-weight: 400 }
  .cards td:first-child { font-weight: 600 }
  .cards td:empty { display: none }
  #list tbody tr { display: flex; flex-wrap: wrap }
  #list td { padding: 2px 0 2px 10px; overflow-wrap: anywhere }
  #list td:first-child { width: 100% }
  #list .unknown { display: none }
  #list td:nth-child(5)::after { content: " tokens" }
  dialog { width: 100vw; height: 100dvh; border: 0; border-radius: 0; scroll-padding-top: 150px }
  .sides, article { display: block }
  article + article { border-left: 0; border-top: 4px solid var(--rule) }
}
`
