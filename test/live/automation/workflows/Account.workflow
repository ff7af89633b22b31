<?xml version="1.0" encoding="UTF-8"?>
<Workflow xmlns="http://soap.sforce.com/2006/04/metadata">
    <fieldUpdates>
        <fullName>Subset_Live_Mark</fullName>
        <field>Description</field>
        <formula>"The workflow rule ran."</formula>
        <name>Subset Live Mark</name>
        <notifyAssignee>false</notifyAssignee>
        <operation>Formula</operation>
        <protected>false</protected>
    </fieldUpdates>
    <rules>
        <fullName>Subset_Live_Workflow</fullName>
        <actions>
            <name>Subset_Live_Mark</name>
            <type>FieldUpdate</type>
        </actions>
        <active>true</active>
        <description>For the live test of sf subset.</description>
        <formula>BEGINS(Name, "subset-probe-workflowRule")</formula>
        <triggerType>onCreateOnly</triggerType>
    </rules>
</Workflow>
