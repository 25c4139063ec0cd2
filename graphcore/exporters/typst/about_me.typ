// "About me", for care staff. The type shrinks until it fits one page.

#import "style.typ": data, green, soft, styled, whole-name
#show: styled.with(data.texts.title)
#set page(margin: 18mm)
#set par(leading: 0.5em)
#set list(marker: text(fill: green, [•]), spacing: 0.65em)

#let red = rgb("#a32a1f")
#let section(part) = {
  let colour = if part.name == "avoid" { red } else { green }
  heading(text(0.8em, weight: "semibold", fill: colour, part.title))
  v(0.3em)
  if part.lines.len() > 0 { list(..part.lines.map(one => one.text)) } else {
    // Room to write by hand.
    for _ in range(2) { block(above: 1.5em, line(length: 100%, stroke: 0.4pt + soft)) }
  }
}
#let cell(part) = grid.cell(
  stroke: 0.7pt + if part.name == "avoid" { red } else { green }, inset: 0.8em, section(part),
)

#let sheet(size) = {
  set text(size)
  align(center, {
    text(1.4em, style: "italic", data.texts.title)
    block(above: 0.9em, below: 0.9em, whole-name(34pt))
    text(fill: soft, data.born)
  })
  v(0.5em)
  grid(columns: (1fr, 1fr), gutter: 4mm, ..data.sections.map(cell))
}

#layout(room => {
  let sizes = (17pt, 16pt, 15pt, 14pt, 13pt, 12pt, 11pt, 10pt, 9pt)
  let fitting = sizes.find(size => measure(sheet(size), width: room.width).height <= room.height)
  sheet(if fitting == none { sizes.last() } else { fitting })
})
