"""The course's assignments: each student's own data, and checks that give a hint."""

from rrbayes.course.checking import WEEKS, Assignment, assignment

__all__ = ["WEEKS", "Assignment", "assignment"]
