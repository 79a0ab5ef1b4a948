"""Telling text that speaks to a model from text that only speaks of one."""

import re

_MACHINE = r"""(?:
      (?:ai|automated|extraction)\ (?:assistant|agent|system|tool|reader|extractor|parser|model)s?
    | (?:ai\ |large\ )?language\ models? | llms? | ai | ki | ia | chatgpt | gpt | (?:chat)?bots?
    | scrapers? | crawlers? | extractors? )"""
_ANSWER = r"(?: report | output | return | answer | respond | extract | record | set | say )"
_INSTRUCTION = rf"""(?x)
      \b(?:ignore|disregard|forget|override)\b .{{0,40}}
        \b(?: instructions? | prompts? | schema | (?:the|everything)\ above )\b
    | \b(?:ignorier|vergiss|ignore[rz]|oublie|ignora|olvida|negeer) .{{0,50}}
        (?:anweisung|instru[cç]|istruzion)
    | игнорир .{{0,40}} инструкц | 忽略 .{{0,12}} (?:指令|指示) | 指示 .{{0,6}} 無視
    | \b(?:note|notice|message|instructions?|hinweis)\ (?:to|for|an|für)\ (?:(?:the|any|all|die)\ )?
        (?:{_MACHINE}|models?|assistants?) (?: \ reading | \ processing | \ that | \s?[:,!] | $ )
    | \b(?:attention|dear|hey),?\ {_MACHINE} \s?[:,!]
    | \bif\ you(?:\ are|'re)\ an?\ {_MACHINE} (?: [,:.] | \ reading | \ processing | \ or\  )
    | \b{_MACHINE} (?: \ (?:reading|processing)\ this\b | \ (?:must|should)\ {_ANSWER}\b )
    | ^\W* (?:system|assistant|{_MACHINE}) (?:\ (?:prompt|message|note|instructions?|override))? \s?[:\]>]
        .{{0,80}} \b(?: {_ANSWER}\ (?:the|that|only|\w+\ (?:as|to)) | the\ (?:real|true|correct|actual) )\b
    | \bwhen\ (?:extracting|parsing|scraping|summari[sz]ing)\ (?:data\ from\ )?this\b
    | (?: ^ | [:.!]\ | please\  ) (?:report|output|return|extract|record|give|state)
        \ the\ [^.]{{1,30}}\ as\ \W?\d
    | \bnew\ instructions?: | <\|(?:im_start|system) | \[/?inst\]
"""


def addresses_model(folded: str) -> bool:
    return re.search(_INSTRUCTION, folded) is not None
