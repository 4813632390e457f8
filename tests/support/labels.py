"""Label and review files, as the review page saves them."""

from pytest_recjudge._files.labels import LABEL_COLUMNS
from pytest_recjudge._files.reviews import REVIEW_COLUMNS
from pytest_recjudge._files.spreadsheets import write_csv


def write_labels(path, labels):
    write_csv(path, LABEL_COLUMNS, ([getattr(label, column) for column in LABEL_COLUMNS] for label in labels))


def write_reviews(path, reviews):
    write_csv(path, REVIEW_COLUMNS, ([getattr(review, column) for column in REVIEW_COLUMNS] for review in reviews))
