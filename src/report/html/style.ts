export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1c2128; --soft: #59636e; --rule: #dde2e7; --link: #0b62b8;
  --good: #116329; --good-bg: #dcf5e3; --bad: #a40e26; --bad-bg: #ffe5e3; --open: #744a00; --open-bg: #fff1c2;
  --strong: #fff; --strong-bg: #0b62b8; --plain-bg: #e9ecf0;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1217; --card: #171c23; --ink: #e6edf3; --soft: #9ba6b2; --rule: #2d353f; --link: #6cb6ff;
    --good: #7ee29a; --good-bg: #15351f; --bad: #ffa198; --bad-bg: #47181b; --open: #f0cd6b; --open-bg: #382c0e;
    --strong: #06192e; --strong-bg: #6cb6ff; --plain-bg: #272e38;
  }
}
* { box-sizing: border-box }
body { margin: 0 auto; padding: 20px 24px 80px; max-width: 1180px; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
a { color: var(--link) }
header { display: flex; flex-wrap: wrap; gap: 2px 24px; align-items: baseline; justify-content: space-between }
h1 { margin: 0; font-size: 15px; color: var(--soft) }
h2 { margin: 48px 0 10px; font-size: 21px }
h3 { margin: 22px 0 8px; font-size: 16px }
nav { display: flex; flex-wrap: wrap; gap: 0 14px; font-size: 13px }
nav a { text-decoration: none }
p { margin: 10px 0 }
.lead { margin: 14px 0 8px; font-size: 22px; line-height: 1.3; font-weight: 600 }
.lead span { display: block; margin-top: 4px; color: var(--soft); font-size: 16px; font-weight: 400 }
.note, small { color: var(--soft); font-size: 13px }
.warning { margin: 6px 0; padding: 5px 12px; border-radius: 6px; background: var(--open-bg); color: var(--open); font-size: 14px }
.findings, .scroll, details { margin: 10px 0; border: 1px solid var(--rule); border-radius: 8px; background: var(--card) }
.findings { display: grid; grid-template-columns: fit-content(42%) 1fr }
.findings div { display: grid; grid-column: 1 / -1; grid-template-columns: subgrid; gap: 2px 16px; padding: 8px 14px }
.findings div + div, tbody tr { border-top: 1px solid var(--rule) }
dt { display: flex; gap: 16px; justify-content: space-between; align-items: baseline; font-weight: 600 }
dd { margin: 0 }
dd small { display: block }
.chip { padding: 1px 9px; border-radius: 11px; background: var(--plain-bg); color: var(--soft); font-size: 13px; font-weight: 600 }
dt .chip { flex: none; min-width: 92px; text-align: center }
.chip.good { background: var(--good-bg); color: var(--good) }
.chip.bad { background: var(--bad-bg); color: var(--bad) }
.chip.open { background: var(--open-bg); color: var(--open) }
.chip.strong { background: var(--strong-bg); color: var(--strong) }
.scroll { overflow-x: auto }
figure svg { display: block; width: 100%; min-width: 720px; max-width: 980px; height: auto }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 5px 10px; text-align: left; vertical-align: top }
th { color: var(--soft); font-weight: 600; vertical-align: bottom }
td { white-space: nowrap }
.prose { min-width: 180px; white-space: normal; overflow-wrap: anywhere }
.figure { text-align: right }
pre, code { font: 12px/1.4 ui-monospace, monospace; white-space: pre-wrap }
pre { margin: 4px 0 0; padding: 6px 8px; max-height: 15em; overflow: auto; border-radius: 5px; background: var(--plain-bg) }
form { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: center; font-size: 14px }
select, input, button { max-width: 70vw; padding: 3px 8px; font: inherit }
input { width: 6em }
.pages { margin-left: auto }
details { margin: 6px 0 }
summary { display: flex; flex-wrap: wrap; gap: 4px 6px; align-items: baseline; padding: 7px 12px; cursor: pointer }
summary::before { content: "▸"; color: var(--soft) }
[open] > summary::before { content: "▾" }
summary > :first-child { margin-right: auto }
.sides { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(290px, 1fr); overflow-x: auto; border-top: 1px solid var(--rule) }
article { padding: 12px; font-size: 13.5px }
article + article { border-left: 1px solid var(--rule) }
.talk { margin: 0 0 8px; padding: 0; list-style: none }
.talk li { margin: 8px 0; padding: 2px 0 2px 10px; border-left: 3px solid var(--rule) }
.talk p { margin: 2px 0; max-height: 15em; overflow: auto; white-space: pre-wrap }
.talk code { display: block; max-height: 9em; overflow: auto; color: var(--soft) }
.talk .user { border-color: var(--ink) }
.talk .model { border-color: var(--good) }
.talk .server { border-color: var(--link) }
.talk .failed { border-color: var(--bad) }
.talk .event { border-color: transparent; color: var(--soft) }
.talk i, time { color: var(--soft); font-style: normal; font-size: 12px }
time { float: right; margin-left: 8px }
.why { padding: 6px 8px; border-radius: 5px; background: var(--bad-bg); color: var(--bad); white-space: pre-wrap }
@media (max-width: 700px) {
  body { padding: 14px 12px 60px }
  nav a:not(:last-child) { display: none }
  .lead { font-size: 18px }
  .findings { grid-template-columns: 1fr }
  summary > :first-child { width: 88% }
}
`
