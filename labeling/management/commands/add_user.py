import csv
from typing import Any

from django.core.management.base import CommandParser

from labeling.access import acting_admins
from labeling.db import writing
from labeling.management.base import ProductCommand
from labeling.models import Member
from labeling.studies import accounts
from labeling.studies.managing import find_study


class Command(ProductCommand):
    help = "Add people to a study, and print an invitation link or an API token for each."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("names", metavar="NAME", nargs="+")
        parser.add_argument("--study", required=True)
        parser.add_argument("--role", required=True, choices=Member.Role.values)
        parser.add_argument("--token", action="store_true", help="print an API token instead of a link")

    def handle(self, *args: Any, names: list[str], role: str, token: bool, **options: Any) -> None:
        study, rows = find_study(options["study"]), []
        admins = acting_admins().filter(study=study)
        had_admin = admins.exists()
        with writing():
            for name in dict.fromkeys(names):
                if before := study.members.filter(name=name).exclude(role=role).first():
                    self.tell(f"The role of {name} changes from {before.role} to {role}.")
                member = accounts.add_member(study, name, role)
                if token:
                    rows.append([member.name, accounts.create_token(accounts.ensure_account(member))])
                else:
                    rows.append([member.name, accounts.site_address() + accounts.invite(member)])
        if had_admin and not admins.exists():
            self.tell(f"{study.slug} now has no admin of its own. To make one, run this again with --role admin.")
        csv.writer(self.stdout, lineterminator="\n").writerows(rows)
