// The life-story book, in large print and with a ragged right edge, which are easier for old eyes.

#import "style.typ": data, green, soft, styled, whole-name
#let texts = data.texts
#show: styled.with(texts.cover)
#set text(18pt, costs: (widow: 1000%, orphan: 1000%))
#set par(leading: 0.62em, spacing: 0.95em)

#let ornament = box(baseline: -0.15em, rotate(45deg, square(size: 5pt, fill: green)))
#let rule = grid(
  columns: (18mm, auto, 18mm), gutter: 3mm, align: horizon,
  line(length: 100%, stroke: 0.6pt + green), ornament, line(length: 100%, stroke: 0.6pt + green),
)

#show heading.where(level: 1): title => block(width: 100%, below: 0.7em, {
  set align(center)
  text(32pt, weight: "regular", fill: green, title.body)
})
#show heading.where(level: 2): title => block(above: 1.5em, below: 0.75em, sticky: true, {
  text(20pt, weight: "semibold", fill: green, title.body)
})

#let opening(title, years: "", new-page: true) = {
  if new-page { pagebreak(weak: true); v(12mm) }
  title
  if years != "" { align(center, text(18pt, fill: soft, years)) }
  align(center, block(above: 0.9em, below: 1.4em, rule))
}

// A photo is as large as fits, but a small one is not blown up into a blur.
#let picture(shown) = block(width: 100%, breakable: false, {
  set align(center)
  let svg = sys.inputs.at(shown.turn_id + "/" + shown.name, default: none)
  if svg == none { text(15pt, fill: soft, style: "italic", texts.video) } else {
    layout(room => {
      let alt = if shown.caption == "" { texts.photo } else { shown.caption }
      let photo = image.with(bytes(svg), format: "svg", alt: alt)
      let size = measure(photo())
      photo(width: size.width * calc.min(1, room.width / size.width, 80mm / size.height))
    })
  }
  if shown.caption != "" { block(above: 0.6em, text(15pt, fill: soft, style: "italic", shown.caption)) }
})

#let story(told, first: false) = {
  let title = (told.time, told.title).filter(part => part != "").join(" · ")
  let asks = told.paragraphs.len() > 0 and told.paragraphs.first().is_question
  let body = {
    if title != none { heading(level: 2, outlined: false, title) } else if not (first or asks) {
      align(center, block(above: 1.1em, below: 1.1em, sticky: true, ornament))
    }
    for said in told.paragraphs {
      let speaker = if said.speaker != none { text(weight: "semibold", said.speaker + ": ") }
      if said.is_question {
        let question = text(fill: green, style: "italic", speaker + said.text)
        block(above: 1.3em, below: 0.8em, sticky: said.text.len() < 400, par(question))
      } else { par(speaker + said.text) }
    }
    if told.told_by != none {
      block(width: 100%, above: 0.7em, align(right, text(15pt, fill: soft, style: "italic", "— " + told.told_by)))
    }
    for row in told.pictures.chunks(2) {
      block(above: 1.2em, below: 1.2em, breakable: false, {
        grid(columns: (1fr,) * row.len(), gutter: 5mm, align: horizon, ..row.map(picture))
      })
    }
  }
  // A short story stays on one page, with its photos.
  let length = told.paragraphs.map(said => said.text.len() + 60).sum(default: 0)
  if length < 520 and told.pictures.len() <= 2 {
    block(width: 100%, breakable: false, above: if title != none { 1.5em } else { 1.1em }, body)
  } else { body }
}

#page(margin: 18mm, rect(width: 100%, height: 100%, stroke: 1.6pt + green, inset: 2mm, {
  rect(width: 100%, height: 100%, stroke: 0.5pt + green, inset: 14mm, {
    set align(center)
    v(2fr)
    whole-name(52pt)
    block(above: 14mm, below: 12mm, rule)
    text(26pt, style: "italic", texts.cover)
    v(3fr)
  })
}))

#set page(
  margin: (x: 27mm, top: 24mm, bottom: 28mm),
  numbering: "1",
  footer: context align(center, text(14pt, fill: soft, counter(page).display())),
)

#if data.chapters.len() + int(data.milestones.len() > 0) + int(data.family != none) > 1 {
  opening(heading(outlined: false, texts.contents))
  show outline.entry: entry => block(above: 1.1em, link(entry.element.location(), {
    entry.body()
    let detail = entry.element.supplement
    if detail != [] { h(0.6em); text(15pt, fill: soft, detail) }
    box(width: 1fr, inset: (x: 0.4em), text(fill: soft, repeat(gap: 0.3em)[.]))
    entry.page()
  }))
  outline(title: none, depth: 1)
}

#for chapter in data.chapters {
  opening(heading(supplement: if chapter.years == "" { [] } else { chapter.years }, chapter.title), years: chapter.years)
  for (place, told) in chapter.stories.enumerate() { story(told, first: place == 0) }
}
#if data.chapters.len() == 0 { align(center + horizon, emph(texts.empty)) }

#if data.milestones.len() > 0 {
  opening(heading(supplement: [], texts.milestones))
  set text(16pt)
  grid(
    columns: (auto, 1fr),
    inset: (y: 0.42em),
    grid.vline(x: 1, stroke: 0.6pt + green),
    ..for milestone in data.milestones {
      (
        grid.cell(inset: (right: 0.8em), text(weight: "semibold", fill: green, milestone.time)),
        grid.cell(inset: (left: 0.8em), breakable: false, milestone.words),
      )
    },
  )
}

#if data.family != none {
  let tree = data.family
  page(flipped: tree.is_wide, margin: (x: 18mm, top: 18mm, bottom: 24mm), {
    opening(heading(supplement: [], texts.family), new-page: false)
    block(width: 100%, height: 1fr, layout(room => {
      let scale = calc.min(1.25pt, room.width / tree.width, room.height / tree.height)
      align(center, image(bytes(tree.svg), format: "svg", width: tree.width * scale, alt: tree.people.join(". ")))
    }))
  })
}
