from webapp.jobs.registry import chore
from webapp.search.services import forget_old_pictures

chore(forget_old_pictures)
