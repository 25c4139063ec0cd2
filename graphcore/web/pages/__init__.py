"""The pages of the clinicians' workspace, and the patient's chat page.

To add a page:

1. Write its route in the module below that fits, or in a new module that you add to `ROUTERS`. A route takes
   `ThePage`, or `ThePatientPage` if its path starts with /patients/{patient_id}: see web/page.py.
2. Write its template, web/templates/NAME.html. A patient's page extends patient.html, which holds the menu:
   add NAME there.
3. Put its texts, with a `title`, in a table `[NAME]` in data/*/web/, in each language. Its errors go in the
   table `problems` (see errors.py), and the access log's words for its other routes in `logged`.
4. Make its forms with `parts.form`. Their errors are shown in place, so what was typed stays. If a form
   answers with a fragment, mark the lists that it changes with an id and `data-list`.

tests/web/test_translations.py fails for a text that is missing, and tests/web/test_accessibility.py finds
the page by itself.

web/gate.py protects a new route by itself: it asks for a staff session and, on a patient's page, for an
assignment to that patient.
"""

from graphcore.web.pages import (
    account,
    add_story,
    admin,
    book,
    brief,
    chat,
    conversation,
    corrections,
    face_sheet,
    genogram,
    import_files,
    life_story,
    notes,
    patients,
    people,
    progress,
    record,
    sessions,
)

ROUTERS = (
    # The clinic
    account.routes,  # /login, /setup, /account
    admin.routes,  # /admin/staff, /admin/assignments, /admin/notice, /admin/log
    patients.routes,  # /, /new
    # One patient, under /patients/{patient_id}
    brief.routes,  # /brief, /flags
    face_sheet.routes,  # /face_sheet
    progress.routes,  # /progress, /scores
    conversation.routes,  # /search, /turn
    sessions.routes,  # /sessions, /session
    notes.routes,  # /notes, /note
    people.routes,  # /people, /person, /graph
    genogram.routes,  # /genogram
    life_story.routes,  # /tree, /timeline, /topic, /event, /review
    book.routes,  # /book, /held_back, /ask_next, /about_me
    add_story.routes,  # /story, /media
    import_files.routes,  # /import
    corrections.routes,  # /corrections
    record.routes,  # /record, /log, /export
    # The patient's own page
    chat.routes,  # /welcome, /chat
)
