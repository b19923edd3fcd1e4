"""Swashplate"""
