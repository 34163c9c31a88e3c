from .rules import RULES as RULES
