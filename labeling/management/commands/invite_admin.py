from typing import Any

from labeling.management.base import ProductCommand
from labeling.studies import accounts


class Command(ProductCommand):
    help = "Print a one-time link that makes an admin of the whole site, who can create studies."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(accounts.site_address() + accounts.invite(None))
