"""A section's votes as CSV."""

from chalknet.engine.tables_out import as_text, write_csv
from chalknet.rooms.classroom import SavedAnswer
from chalknet.rooms.polls import Poll
from chalknet.rooms.store import Records
from chalknet.rooms.students import Student


def answers_csv(records: Records) -> str:
    polls = {poll.number: poll.question for poll in map(Poll.model_validate_json, records.get("poll", ()))}
    students = {student.number: student for student in map(Student.model_validate_json, records.get("student", ()))}
    rows = []
    for saved in map(SavedAnswer.model_validate_json, records.get("answer", ())):
        answer, student = saved.answer, students.get(saved.student)
        if student is None or student.standing != "active" or (answer.choice is None and not answer.strokes):
            continue
        question = polls[answer.poll]
        given = "(a drawing)" if answer.choice is None else question.choices[answer.choice]
        right = "" if question.correct is None else "yes" if answer.choice == question.correct else "no"
        rows.append((answer.poll, as_text(question.text), student.nickname, as_text(given), right))
    return write_csv(["number", "question", "student", "answer", "correct"], sorted(rows))
